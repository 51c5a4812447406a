package expand

import (
	"cmp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// rename gives each field of the claim the name that the catalog has for it today, so that no later step meets a former one.
func (x *expansion) rename(spec map[string]any) map[string]any {
	var m schema.Migration
	spec, _ = x.spec.Migrate(spec, specPath, &m).(map[string]any)
	for key := range object(spec, infraField) {
		entry := object(spec, infraField, key)
		for _, name := range sortedKeys(entry) {
			if t, inputs := x.types[name], object(entry, "inputs"); t != nil && inputs != nil {
				entry["inputs"] = t.Params.MigrateKeys(inputs, specPath.Field(infraField, key, "inputs"), &m)
			}
		}
	}
	x.claim.Spec, x.renames = spec, m.Renames
	x.problems, x.warnings = append(x.problems, m.Problems...), append(x.warnings, m.Warnings...)
	return spec
}

// asWritten returns a path with the names that the claim used.
func (x *expansion) asWritten(at claim.Path) claim.Path {
	for _, r := range slices.Backward(x.renames) {
		if len(at) >= len(r.To) && slices.Equal(at[:len(r.To)], r.To) {
			at = r.From.Field(at[len(r.To):]...)
		}
	}
	return at
}

// underFirstNames returns a value with each field under the name that it had first, so that a rename changes no digest of it.
func underFirstNames(s *schema.Schema, value any) any {
	if s == nil {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for name, inner := range v {
			out[firstNames(s, claim.Path{name})[0]] = underFirstNames(cmp.Or(s.Fields[name], s.Elem), inner)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = underFirstNames(s.Elem, item)
		}
		return out
	}
	return value
}

// specUnderFirstNames is underFirstNames for the whole claim, in which the keys of inputs are parameters too.
func (x *expansion) specUnderFirstNames() map[string]any {
	spec, _ := underFirstNames(x.spec, x.checked).(map[string]any)
	for _, e := range x.entries {
		if entry := object(spec, infraField, e.key); e.owned() && entry["inputs"] != nil {
			entry["inputs"] = underFirstNames(e.infra.typ.Params, entry["inputs"])
		}
	}
	return spec
}
