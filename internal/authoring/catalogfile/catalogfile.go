// Package catalogfile loads the catalog that a command is given: a folder, a pushed package, or the built-in one.
package catalogfile

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/internal/sandboxed"
)

// builtin names the built-in catalog, unless a folder has that name.
const builtin = "builtin"

// read returns the files of the catalog at a location, or nil for the built-in one.
func read(ctx context.Context, location string) (catalog.Files, error) {
	info, err := os.Stat(location)
	switch {
	case err == nil && info.IsDir():
		return catalog.ReadFiles(os.DirFS(location))
	case location == "" || location == builtin:
		return nil, nil
	case err == nil:
		return nil, fmt.Errorf("cannot read catalog: %s is a file; give the folder that holds the catalog", location)
	case isPackage(location):
		return install.PullCatalog(ctx, location)
	}
	return nil, fmt.Errorf("cannot read catalog: %w; give a folder, or a package as REGISTRY/REPOSITORY:TAG", err)
}

// isPackage tells a reference from a mistyped path, which must not be looked for on the network.
func isPackage(location string) bool {
	return strings.HasPrefix(location, "oci://") || !strings.HasPrefix(location, ".") && oci.CheckReference(location) == nil
}

// Load returns the catalog at a location.
func Load(ctx context.Context, location string) (*catalog.Catalog, error) {
	c, _, err := Open(ctx, location)
	return c, err
}

// Open returns a catalog and its files, which are nil for the built-in one.
func Open(ctx context.Context, location string) (*catalog.Catalog, catalog.Files, error) {
	files, err := read(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	if files == nil {
		c, err := catalog.Builtin()
		return c, nil, err
	}
	c, err := sandboxed.Load(files.AsWritten()) // So a package compares equal to its folder.
	return c, files, err
}
