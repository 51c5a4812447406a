package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/install"
	"github.com/purlin-dev/purlin/internal/modules"
	"github.com/purlin-dev/purlin/internal/oci"
)

// builtinCatalog names the built-in catalog, unless a folder has that name.
const builtinCatalog = "builtin"

// readCatalog returns the files of the catalog that --catalog names, or nil for the built-in one.
func readCatalog(ctx context.Context, location string) (catalog.Files, error) {
	info, err := os.Stat(location)
	switch {
	case err == nil && info.IsDir():
		return catalog.ReadFiles(os.DirFS(location))
	case location == "" || location == builtinCatalog:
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

// loadCatalog returns the catalog that --catalog names.
func loadCatalog(ctx context.Context, location string) (*catalog.Catalog, error) {
	c, _, err := openCatalog(ctx, location)
	return c, err
}

// openCatalog returns a catalog and its files, which are nil for the built-in one.
func openCatalog(ctx context.Context, location string) (*catalog.Catalog, catalog.Files, error) {
	files, err := readCatalog(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	if files == nil {
		c, err := catalog.Builtin()
		return c, nil, err
	}
	c, err := catalog.Load(files)
	return c, files, err
}

// addModules gives a command --modules.
func addModules(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("modules", nil, "a `SOURCE=DIR` of modules outside the catalog; repeatable")
}

// findModules returns the finder for a catalog and the values of --modules.
func findModules(c *catalog.Catalog, location string, values []string) (modules.Finder, error) {
	f := modules.Finder{Folders: map[string]string{}}
	if info, err := os.Stat(location); err == nil && info.IsDir() {
		f.Catalog = location
	}
	for _, v := range values {
		name, dir, ok := strings.Cut(v, "=")
		if !ok {
			return f, usagef("--modules %s must have the form SOURCE=DIR", v)
		}
		f.Folders[name] = dir
	}
	return f, f.Check(func(source string) bool {
		return slices.ContainsFunc(c.DescribeEnvironments(), func(e catalog.Environment) bool { _, ok := e.Sources[source]; return ok })
	})
}

// takeCatalog lets a command whose subject is a catalog take it as its argument, or as --catalog like any other.
func takeCatalog(cmd *cobra.Command) *string {
	location := cmd.Flags().String("catalog", ".", "the catalog, in place of the argument")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && cmd.Flags().Changed("catalog") {
			return usagef("give one catalog")
		}
		if len(args) == 1 {
			*location = args[0]
		}
		return nil
	}
	return location
}
