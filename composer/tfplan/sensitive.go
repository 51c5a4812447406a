package tfplan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/redact"
)

// DeclaresSensitive reports whether the root module declares a variable sensitive.
// If it does not, Terraform marks nothing that is computed from that variable.
func (p *Plan) DeclaresSensitive(variable string) bool {
	if p.raw.Config == nil || p.raw.Config.RootModule == nil {
		return false
	}
	v := p.raw.Config.RootModule.Variables[variable]
	return v != nil && v.Sensitive
}

// MarksOutput reports whether any part of an output is sensitive, before the plan or after it.
func (p *Plan) MarksOutput(name string) bool {
	c := p.raw.OutputChanges[name]
	return c != nil && (Marks{c.BeforeSensitive}.Any() || Marks{c.AfterSensitive}.Any())
}

// AddSensitive adds every sensitive value of the plan to secrets, also those of
// resources that do not change. A mark does not survive a trip through a
// provider, so the same value can stand unmarked in another attribute.
func (p *Plan) AddSensitive(secrets *redact.Set) {
	add := func(v any) any { secrets.AddJSON(v); return v }
	addMarked := func(c Change) {
		c.Before.Sensitive.Replace(c.Before.JSON, add)
		c.After.Sensitive.Replace(c.After.JSON, add)
	}
	for name, v := range p.raw.Variables {
		if v != nil && p.DeclaresSensitive(name) {
			add(v.Value)
		}
	}
	for _, r := range slices.Concat(p.raw.ResourceChanges, p.raw.ResourceDrift) {
		addMarked(changeOf(r.Change))
	}
	for _, c := range p.raw.OutputChanges {
		if c != nil {
			addMarked(changeOf(c))
		}
	}
	// An output that only the catalog calls sensitive is known by its present value.
	for _, name := range slices.Sorted(maps.Keys(p.Outputs)) {
		if c := p.Outputs[name]; c.Before.JSON != nil && secrets.Reveals(fmt.Sprint(c.Before.JSON)) {
			add(c.After.JSON)
		}
	}
}
