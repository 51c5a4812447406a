package catalogfile

import (
	"context"
	"fmt"
	"os"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Modules returns the files of the sources that come with the catalog at a location, by name:
// those in its folder and the built-in one, or else those that were pushed with its package.
func Modules(ctx context.Context, location string, c *catalog.Catalog) (map[string][]modules.File, error) {
	var finder modules.Finder
	if _, err := os.Stat(location); err == nil {
		finder.Catalog = location
	}
	pushed, all := finder.Catalog == "" && isPackage(location), map[string][]modules.File{}
	for _, env := range c.DescribeEnvironments() {
		for name, s := range env.Sources {
			var err error
			switch source, atHand := finder.Find(name); {
			case all[name] != nil:
			case pushed && s.Kind == graph.OCIRepository:
				all[name], err = oci.PullFluxBeside(ctx, location, name)
			case !pushed && atHand:
				all[name], err = modules.Served(source.FS, true)
			}
			if err != nil {
				return nil, fmt.Errorf("cannot read source %s: %w", name, err)
			}
			if all[name] == nil {
				delete(all, name)
			}
		}
	}
	return all, nil
}
