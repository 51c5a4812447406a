// Package tfplan reads a Terraform or OpenTofu plan: what it does to each
// resource, what forces a replacement, what has drifted, and which values are
// sensitive. The function, "purlin plan" and "purlin approve" all read plans here.
//
// A Plan holds sensitive values in the clear. Pass whatever is shown of it,
// addresses and paths included, through the redact.Set that AddSensitive fills.
package tfplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// ErrNotAPlan stands for any fault in a plan's text. A decoder's own error may quote a value.
var ErrNotAPlan = errors.New("it is not a Terraform plan in JSON")

// A Plan is what an apply would do.
type Plan struct {
	// Resources holds the managed resources that it acts on, in the plan's order.
	Resources []Resource
	// Drift holds what has happened to resources outside Terraform since the last apply.
	Drift []Resource
	// Outputs holds those that it makes, changes or removes.
	Outputs map[string]Change

	raw *tfjson.Plan
}

// A Resource is one instance of a managed resource, and its change.
type Resource struct {
	Address, Type string
	Change
	// Lost says that the state has it and the cloud does not, so it is created again, empty.
	Lost bool
	// Imported says that it exists, and enters the state with this plan, whatever else is done to it.
	Imported bool
}

// Decode reads a plan as "tofu show -json" writes it.
func Decode(r io.Reader) (*Plan, error) {
	var raw tfjson.Plan
	raw.UseJSONNumber(true)
	if json.NewDecoder(r).Decode(&raw) != nil {
		return nil, ErrNotAPlan
	}
	return From(&raw)
}

// From reads a plan that was decoded with its numbers as json.Number.
func From(raw *tfjson.Plan) (*Plan, error) {
	// To pass over a change that says nothing could hide one that destroys.
	blank := func(r *tfjson.ResourceChange) bool { return r == nil || r.Change == nil || len(r.Change.Actions) == 0 }
	if slices.ContainsFunc(raw.ResourceChanges, blank) || slices.ContainsFunc(raw.ResourceDrift, blank) {
		return nil, ErrNotAPlan
	}
	p := &Plan{Resources: resources(raw.ResourceChanges), Drift: resources(raw.ResourceDrift), Outputs: map[string]Change{}, raw: raw}
	gone := map[string]bool{}
	for _, r := range p.Drift {
		gone[r.Address] = r.Action == Delete
	}
	for i, r := range p.Resources {
		p.Resources[i].Lost = r.Action == Create && gone[r.Address]
	}
	for name, c := range raw.OutputChanges {
		if c != nil && !c.Actions.NoOp() {
			p.Outputs[name] = changeOf(c)
		}
	}
	return p, nil
}

func resources(changes []*tfjson.ResourceChange) []Resource {
	var found []Resource
	for _, c := range changes {
		r := Resource{Address: c.Address, Type: c.Type, Change: changeOf(c.Change), Imported: c.Change.Importing != nil}
		switch {
		case c.Mode == tfjson.DataResourceMode || c.Change.Actions.Read():
			continue
		case !c.Change.Actions.NoOp():
		case c.Change.Importing != nil:
			r.Action = Import
		case c.PreviousAddress != "":
			r.Action = Move
		default:
			continue
		}
		found = append(found, r)
	}
	return found
}

// Counts are a plan's totals. A replacement both adds and destroys.
type Counts struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Import  int `json:"import,omitempty"`
}

func (c Counts) String() string {
	if c == (Counts{}) {
		return "no changes"
	}
	text := fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Add, c.Change, c.Destroy)
	if c.Import > 0 {
		return fmt.Sprintf("%d to import, %s", c.Import, text)
	}
	return text
}

// Counts returns the plan's totals.
func (p *Plan) Counts() Counts {
	var c Counts
	for _, r := range p.Resources {
		if r.Action.Creates() {
			c.Add++
		}
		if r.Imported {
			c.Import++
		}
		if r.Action == Update {
			c.Change++
		}
		if r.Action.Destroys() {
			c.Destroy++
		}
	}
	return c
}

// FromNothing reports whether the plan creates resources, and starts from a state that has none.
func (p *Plan) FromNothing() bool {
	other := func(c *tfjson.ResourceChange) bool {
		return c.Mode != tfjson.DataResourceMode && !c.Change.Actions.Create()
	}
	if p.Counts().Add == 0 || len(p.Drift) > 0 || slices.ContainsFunc(p.raw.ResourceChanges, other) {
		return false
	}
	// A plan with targets lists no change for the rest of the state.
	prior := p.raw.PriorState
	return prior == nil || prior.Values == nil || !manages(prior.Values.RootModule)
}

func manages(m *tfjson.StateModule) bool {
	managed := func(r *tfjson.StateResource) bool { return r != nil && r.Mode != tfjson.DataResourceMode }
	return m != nil && (slices.ContainsFunc(m.Resources, managed) || slices.ContainsFunc(m.ChildModules, manages))
}

// Destroyed returns the addresses of the resources that the plan deletes or replaces.
func (p *Plan) Destroyed() []string {
	var addresses []string
	for _, r := range p.Resources {
		if r.Action.Destroys() {
			addresses = append(addresses, r.Address)
		}
	}
	return addresses
}
