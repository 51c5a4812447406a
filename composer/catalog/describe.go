package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/schema"
)

// A Type describes one infrastructure type.
type Type struct {
	Name        string
	Description string
	Params      *schema.Schema
	// Outputs are those that it has whatever its parameters are, by name.
	Outputs []Output
	// Access lists the levels that a workload may ask for.
	Access []string
	// Rules holds the CUE text by which it may refuse an entry, besides that in Params.
	Rules []string
	// Environments lists those that offer it.
	Environments []string
}

// An Output describes one output of a type.
type Output struct {
	Name        string
	Description string
	Sensitive   bool
	// Key is the module's name for it.
	Key string
}

// Types describes the catalog's infrastructure types, by name.
func (c *Catalog) Types() []Type {
	var types []Type
	for _, name := range sortedKeys(c.types) {
		t := c.types[name]
		d := Type{Name: name, Description: t.description, Params: t.params, Access: sortedKeys(t.access), Rules: t.rules}
		for _, name := range sortedKeys(t.outputs) {
			o := t.outputs[name]
			d.Outputs = append(d.Outputs, Output{Name: name, Description: o.description, Sensitive: o.Sensitive, Key: cmp.Or(o.Name, name)})
		}
		d.Environments = slices.DeleteFunc(c.Environments(), func(env string) bool { return !c.environments[env].offers(t) })
		types = append(types, d)
	}
	return types
}

// SameText reports whether two catalogs have the same files, the library's among them.
func (c *Catalog) SameText(other *Catalog) bool { return maps.Equal(c.cue.files, other.cue.files) }

// Kinds returns every kind that the catalog can emit, sorted.
func (c *Catalog) Kinds() []Kind {
	var kinds []Kind
	for _, env := range c.environments {
		for _, t := range c.templates {
			kinds = append(kinds, t.kindsIn(env)...)
		}
	}
	for _, t := range c.types {
		kinds = append(kinds, t.kinds...)
	}
	slices.SortFunc(kinds, func(a, b Kind) int {
		return cmp.Or(strings.Compare(a.APIVersion, b.APIVersion), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Resource, b.Resource))
	})
	return slices.Compact(kinds)
}
