package randomclaim

import (
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Field is one that a claim sets.
type Field struct {
	// Name is its path in the schema, with no keys or indexes. A worker's is that of the app's.
	Name   string
	Path   claim.Path
	schema *schema.Schema
	// in is the part of the claim that holds it.
	in map[string]any
}

func nameOf(parent, field string) string {
	if parent == "" && field == "workers" {
		return "app"
	}
	return strings.TrimPrefix(parent+"."+field, ".")
}

// alwaysRefused lists the fields that a section shares with another, and that no valid claim sets there.
var alwaysRefused = []string{"jobs.volumes.perPod"}

// Fields returns the name of every field that a catalog's valid claims can set.
func Fields(c *catalog.Catalog) map[string]bool {
	names := map[string]bool{}
	var add func(s *schema.Schema, parent string)
	add = func(s *schema.Schema, parent string) {
		if s.Elem != nil {
			add(s.Elem, parent)
		}
		for name, f := range s.Fields {
			if name = nameOf(parent, name); !slices.Contains(alwaysRefused, name) {
				names[name] = true
				add(f, name)
			}
		}
	}
	add(expand.Schema(c), "")
	return names
}

// SetIn returns the fields that a claim sets.
func SetIn(c *catalog.Catalog, cl claim.Claim) []Field {
	var set []Field
	var add func(s *schema.Schema, v any, parent string, at claim.Path)
	add = func(s *schema.Schema, v any, parent string, at claim.Path) {
		items, _ := v.([]any)
		for i := 0; i < len(items) && s.Elem != nil; i++ {
			add(s.Elem, items[i], parent, at.Index(i))
		}
		fields, _ := v.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if f := s.Fields[name]; f != nil {
				set = append(set, Field{Name: nameOf(parent, name), Path: at.Field(name), schema: f, in: fields})
				add(f, fields[name], nameOf(parent, name), at.Field(name))
			} else if s.Elem != nil {
				add(s.Elem, fields[name], parent, at.Field(name))
			}
		}
	}
	add(expand.Schema(c), cl.Spec, "", nil)
	return set
}
