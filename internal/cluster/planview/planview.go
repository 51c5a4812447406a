// Package planview turns a Terraform plan, which holds every value in the clear,
// into what an approver may see.
package planview

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// A Plan holds no sensitive value.
type Plan struct {
	Resources []Resource `json:"resources"`
	// Outputs names those that change. The catalog, not the plan, knows which are sensitive.
	Outputs []string `json:"outputs,omitempty"`
	tfplan.Counts
	// Untracked lists the variables that come from a Secret, and that the module
	// does not declare sensitive. Terraform then marks nothing that is computed
	// from them, so every value is masked.
	Untracked []string `json:"untracked,omitempty"`
}

// Destroy is what an approver is shown for tfplan.Delete, as in Terraform's own summary.
const Destroy tfplan.Action = "destroy"

// A Resource is one that the plan changes.
type Resource struct {
	Address    string        `json:"address"`
	Action     tfplan.Action `json:"action"`
	Attributes []Attribute   `json:"attributes,omitempty"`
	// Lost says that it was deleted outside Terraform, and is created again without its data.
	Lost bool `json:"lost,omitempty"`
	// Imported says that it exists, and is taken over.
	Imported bool `json:"imported,omitempty"`
}

// An Attribute is a value that changes. Before and After are text to show, and empty for null.
type Attribute struct {
	Path     string `json:"path"`
	Before   string `json:"before,omitempty"`
	After    string `json:"after,omitempty"`
	Replaces bool   `json:"replaces,omitempty"`
}

// Of masks what Terraform marks sensitive, wherever else that value appears, and
// the values in secrets, to which it adds. inputs names the variables whose
// values come from a Secret.
func Of(plan *tfplan.Plan, secrets *redact.Set, inputs []string) *Plan {
	plan.AddSensitive(secrets)
	p := &Plan{Resources: []Resource{}, Counts: plan.Counts()}
	p.Untracked = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(inputs))), plan.DeclaresSensitive)
	for _, r := range plan.Resources {
		shown := Resource{Address: redact.Line(secrets.Clean(r.Address)), Action: tfplan.Action(redact.Line(string(r.Action))), Lost: r.Lost, Imported: r.Imported}
		switch r.Action {
		case tfplan.Delete:
			shown.Action = Destroy
		case tfplan.Forget:
		default:
			d := differ{change: r.Change, secrets: secrets, maskAll: len(p.Untracked) > 0}
			d.walk(nil, r.Before, r.After)
			shown.Attributes = d.found
		}
		p.Resources = append(p.Resources, shown)
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Outputs)) {
		p.Outputs = append(p.Outputs, redact.Line(name))
	}
	return p
}
