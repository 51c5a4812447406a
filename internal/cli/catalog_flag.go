package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// readCatalog returns the files of the catalog that --catalog names, or nil for the built-in one.
func readCatalog(_ context.Context, location string) (catalog.Files, error) {
	if location == "" {
		return nil, nil
	}
	if _, err := os.Stat(location); err != nil {
		return nil, fmt.Errorf("cannot read catalog: %w", err)
	}
	return catalog.ReadFiles(os.DirFS(location))
}

// loadCatalog returns the catalog that --catalog names.
func loadCatalog(ctx context.Context, location string) (*catalog.Catalog, error) {
	files, err := readCatalog(ctx, location)
	switch {
	case err != nil:
		return nil, err
	case files == nil:
		return catalog.Builtin()
	}
	return catalog.Load(files)
}
