package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A Rename is a field that was written under a former name. Both paths have today's names for the fields above it.
type Rename struct{ From, To claim.Path }

// A Migration is what it took to bring a value to today's names.
type Migration struct {
	// Renames has each field before those below it.
	Renames []Rename
	// Warnings names each deprecated field that is set, and Problems each that is set under two names.
	Warnings, Problems claim.Problems
}

// Migrate returns a copy of an unchecked value in which each field has today's name.
func (s *Schema) Migrate(v any, at claim.Path, m *Migration) any {
	switch t := v.(type) {
	case []any:
		if s.Elem == nil {
			return v
		}
		items := make([]any, len(t))
		for i, item := range t {
			items[i] = s.Elem.Migrate(item, at.Index(i), m)
		}
		return items
	case map[string]any:
		if s.Type != Object {
			return v
		}
		out := s.MigrateKeys(t, at, m)
		for name, value := range out {
			if field := s.child(name); field != nil && (field.Type == Object || field.Type == Array) {
				out[name] = field.Migrate(value, at.Field(name), m)
			}
		}
		return out
	}
	return v
}

// MigrateKeys is Migrate for an object's own fields, whatever their values are.
func (s *Schema) MigrateKeys(object map[string]any, at claim.Path, m *Migration) map[string]any {
	out := maps.Clone(object)
	for name, field := range s.Fields {
		written := name
		for _, former := range field.RenamedFrom {
			value := out[former]
			delete(out, former)
			switch {
			case value == nil:
			case out[name] != nil:
				m.Problems.AddKey(at.Field(former), "is a former name of %s, and cannot be set together with %s", name, written)
			default:
				out[name], written = value, former
				m.Renames = append(m.Renames, Rename{From: at.Field(former), To: at.Field(name)})
				m.Warnings.AddKey(at.Field(former), "is deprecated: %s", renamedTo(name))
			}
		}
		if field.Deprecated != "" && out[name] != nil {
			m.Warnings.AddKey(at.Field(name), "is deprecated: %s", field.Deprecated)
		}
	}
	return out
}

func renamedTo(name string) string { return "it is now " + name }

// Deprecation returns a sentence that says that the field is deprecated, or "".
func (s *Schema) Deprecation() string {
	if s.Deprecated == "" {
		return ""
	}
	return "Deprecated: " + strings.TrimSuffix(s.Deprecated, ".") + "."
}

// WithFormerNames returns a schema for values as they are written, in which a renamed field has each of
// its names. Any one of them will do, so none is required.
func (s *Schema) WithFormerNames() *Schema {
	if s == nil || s.Elem == nil && len(s.Fields) == 0 {
		return s
	}
	out := *s
	out.Elem, out.Fields, out.Choice = s.Elem.WithFormerNames(), maps.Clone(s.Fields), slices.Clone(s.Choice)
	for _, name := range s.FieldNames() {
		field := *s.Fields[name].WithFormerNames()
		field.Required = field.Required && len(field.RenamedFrom) == 0
		out.Fields[name] = &field
		for _, formerName := range field.RenamedFrom {
			former := field
			former.RenamedFrom, former.Deprecated = nil, renamedTo(name)
			if out.Fields[formerName] = &former; slices.Contains(s.Choice, name) {
				out.Choice = append(out.Choice, formerName)
			}
		}
	}
	return &out
}
