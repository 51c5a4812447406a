package plan

import (
	"io/fs"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Sources returns the sources that are at hand, by the names that Terraform objects know them by.
func Sources(c *catalog.Catalog, finder modules.Finder) map[string]fs.FS {
	found := map[string]fs.FS{}
	for _, env := range c.DescribeEnvironments() {
		for key, s := range env.Sources {
			if source, ok := finder.Find(key); ok {
				found[s.Name] = source.FS
			}
		}
	}
	return found
}
