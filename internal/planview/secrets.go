package planview

import (
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/internal/redact"
)

func declaredSensitive(raw *tfjson.Plan, variable string) bool {
	if raw.Config == nil || raw.Config.RootModule == nil {
		return false
	}
	v := raw.Config.RootModule.Variables[variable]
	return v != nil && v.Sensitive
}

func untracked(raw *tfjson.Plan, inputs []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(inputs))), func(name string) bool { return declaredSensitive(raw, name) })
}

// collect adds the plan's own sensitive values. A mark does not survive a trip
// through a provider, so the same value can stand unmarked in another attribute.
func collect(raw *tfjson.Plan, secrets *redact.Set) {
	for name, v := range raw.Variables {
		if v != nil && declaredSensitive(raw, name) {
			secrets.AddJSON(v.Value)
		}
	}
	changes := slices.Collect(maps.Values(raw.OutputChanges))
	for _, c := range changes {
		// An output that only the catalog calls sensitive is known by its present value.
		if c != nil && reveals(secrets, c.Before) {
			secrets.AddJSON(c.After)
		}
	}
	for _, rc := range raw.ResourceChanges {
		if rc != nil {
			changes = append(changes, rc.Change)
		}
	}
	for _, c := range changes {
		if c != nil {
			side{c.Before, c.BeforeSensitive}.collect(secrets)
			side{c.After, c.AfterSensitive}.collect(secrets)
		}
	}
}

func reveals(secrets *redact.Set, v any) bool {
	switch v := v.(type) {
	case string:
		return secrets.Reveals(v)
	case json.Number:
		return secrets.Reveals(v.String())
	}
	return false
}
