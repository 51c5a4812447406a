package catalog

import (
	"weak"

	"cuelang.org/go/cue"
)

// Fresh returns the built-in catalog, unshared.
func Fresh() (*Catalog, error) { return open(library()) }

// WearOut brings the catalog's evaluator close to its replacement, and returns a weak pointer to it.
func (c *Catalog) WearOut() weak.Pointer[cue.Context] {
	c.cue.idle[0].wear = maxWear - 4<<10/stockWear
	return weak.Make(c.cue.idle[0].root.Context()) //nolint:staticcheck // Every value of that copy keeps this alive.
}

// Forget empties the caches, and keeps the evaluator in use.
func (c *Catalog) Forget() {
	c.outputs.Purge()
	c.instances.Purge()
	c.cue.idle[0].wear = 0
}

// Stock returns the names of the catalog's stock templates and types.
func (c *Catalog) Stock() (names []string) {
	for name, t := range c.templates {
		if t.stock {
			names = append(names, name)
		}
	}
	for name, t := range c.types {
		if t.stock {
			names = append(names, name)
		}
	}
	return names
}
