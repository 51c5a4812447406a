package plan

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// A Report holds the plans of some claims. It holds no sensitive value.
type Report struct {
	Claims []Claim `json:"claims"`
}

// A Claim holds the plans of one claim's Terraform nodes, in release order.
type Claim struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Nodes     []Node `json:"nodes"`
}

// An Outcome says whether a node has a plan.
type Outcome string

// The outcomes.
const (
	// Planned has a plan, which may be empty.
	Planned Outcome = "planned"
	// Deferred cannot have one until something else exists.
	Deferred Outcome = "deferred"
	// Failed has an error where its plan should be.
	Failed Outcome = "failed"
)

// A Node is the plan of one Terraform object.
type Node struct {
	ID      string  `json:"id"`
	Type    string  `json:"type"`
	Outcome Outcome `json:"outcome"`
	State   State   `json:"state"`
	// Observed says that the plan shows drift, and is never applied.
	Observed bool `json:"observed,omitempty"`
	// Unknown lists the outputs of other nodes that were unknown to this plan.
	Unknown []string `json:"unknown,omitempty"`
	tfplan.Counts
	Resources []Resource `json:"resources,omitempty"`
	// Outputs lists those that the plan makes or changes.
	Outputs []string `json:"outputs,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Problems must be fixed before the node is released.
	Problems []string `json:"problems,omitempty"`
}

// State says what a plan started from.
type State struct {
	// From is "none", "cluster", "backend" or "file".
	From     string `json:"from"`
	Location string `json:"location,omitempty"`
	// Empty says that there was no state there, or nothing in it.
	Empty bool `json:"empty"`
}

// A Resource is one that a plan acts on.
type Resource struct {
	Address  string        `json:"address"`
	Action   tfplan.Action `json:"action"`
	Imported bool          `json:"imported,omitempty"`
	Fields   []Field       `json:"fields,omitempty"`
}

// A Field is one attribute that changes.
type Field struct {
	fielddiff.Field
	ForcesReplacement bool `json:"forcesReplacement,omitempty"`
}

func (r Report) nodes() []Node {
	var nodes []Node
	for _, c := range r.Claims {
		nodes = append(nodes, c.Nodes...)
	}
	return nodes
}

// Total sums the plans that would be applied.
func (r Report) Total() tfplan.Counts {
	var total tfplan.Counts
	for _, n := range r.nodes() {
		if !n.Observed {
			total = tfplan.Counts{Add: total.Add + n.Add, Change: total.Change + n.Change, Destroy: total.Destroy + n.Destroy}
		}
	}
	return total
}

// HasProblems reports whether any node has a problem, as each that failed does.
func (r Report) HasProblems() bool {
	return slices.ContainsFunc(r.nodes(), func(n Node) bool { return len(n.Problems) > 0 })
}

// Complete reports whether every node has a plan.
func (r Report) Complete() bool {
	return !slices.ContainsFunc(r.nodes(), func(n Node) bool { return n.Outcome != Planned })
}
