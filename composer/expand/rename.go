package expand

import (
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
