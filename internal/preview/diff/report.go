package diff

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// A Report says what would happen to some claims. It holds no sensitive value.
type Report struct {
	// Claims holds those that differ or are affected, by namespace and name.
	Claims []Claim `json:"claims"`
	// Unchanged counts the rest.
	Unchanged int `json:"unchanged"`
}

// A Change says how a claim, a node or an object differs.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	// Affected is the same on both sides, and feels a change to something else.
	Affected Change = "affected"
	// Invalid is a claim that no longer expands. All that it has is held.
	Invalid Change = "invalid"
)

// A Claim is what would happen to one claim.
type Claim struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Change    Change `json:"change"`
	// Problems says why it is Invalid.
	Problems []string `json:"problems,omitempty"`
	// Warnings holds the breaches of policy that are let through, and the other warnings that are new.
	Warnings []string `json:"warnings,omitempty"`
	// Cost is set if its monthly price changes, or may.
	Cost *Cost `json:"cost,omitempty"`
	// Nodes is in release order, followed by those that are removed, in the order of teardown.
	Nodes []Node `json:"nodes,omitempty"`
}

// A Node is what would happen to one node.
type Node struct {
	ID string `json:"id"`
	// MovedFrom is its old id, if that differs.
	MovedFrom string   `json:"movedFrom,omitempty"`
	Change    Change   `json:"change"`
	Effects   []Effect `json:"effects,omitempty"`
	// Settings holds the changes to how it is released and protected.
	Settings []fielddiff.Field `json:"settings,omitempty"`
	// Objects holds those that differ, unless the node is removed.
	Objects []Object `json:"objects,omitempty"`
}

// An Object is one that differs. References stand in its fields as they were typed.
type Object struct {
	Kind string `json:"kind"`
	// Name is only the stem of one that ends in a digest.
	Name string `json:"name"`
	// Stage names the step of a rollout that it exists for. If it is new, Fields sets it against the node's own object.
	Stage  string            `json:"stage,omitempty"`
	Change Change            `json:"change"`
	Fields []fielddiff.Field `json:"fields,omitempty"`
}

// A Kind is a kind of effect.
type Kind string

// The kinds of effect.
const (
	// Approve is a change that waits for a person.
	Approve Kind = "approve"
	// Apply is a Terraform apply.
	Apply Kind = "apply"
	// Run is a Job that runs.
	Run Kind = "run"
	// Restart is running pods that are replaced.
	Restart Kind = "restart"
	// Downtime is a restart during which no pod serves.
	Downtime Kind = "downtime"
	// Stop is a workload that is left with no pods.
	Stop Kind = "stop"
	// Retain is data that outlives its entry.
	Retain Kind = "retain"
	// Destroy is data that goes with its entry, or with a cluster that is left.
	Destroy Kind = "destroy"
	// Refuse is a change that the composer does not let through.
	Refuse Kind = "refuse"
	// Hold is a change that waits for good, behind a refusal or a suspension.
	Hold Kind = "hold"
)

// Kinds lists every kind of effect.
var Kinds = []Kind{Approve, Apply, Run, Restart, Downtime, Stop, Retain, Destroy, Refuse, Hold}

// An Effect is one thing that the composer did to a node.
type Effect struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	// If names the nodes on whose outputs it depends: it happens only if one of them changes.
	If []string `json:"ifOutputsChange,omitempty"`
	// Provided is any other condition, in words.
	Provided string `json:"if,omitempty"`
}

// condition is empty for an effect that is sure to happen.
func (e Effect) condition() string {
	if len(e.If) > 0 {
		return "an output of " + strings.Join(e.If, " or ") + " changes"
	}
	return e.Provided
}

// Problems says why any of the claims is invalid.
func (r Report) Problems() []string {
	var all []string
	for _, c := range r.Claims {
		all = append(all, c.Problems...)
	}
	return all
}

// Has reports whether any node is sure to have an effect. An invalid claim is refused, and downtime is a restart.
func (r Report) Has(kind Kind) bool {
	return r.count(kind, true) > 0 || kind == Restart && r.Has(Downtime)
}

func (r Report) count(kind Kind, sure bool) int {
	total := 0
	for _, c := range r.Claims {
		if c.Change == Invalid && kind == Refuse && sure {
			total++
		}
		for _, n := range c.Nodes {
			if slices.ContainsFunc(n.Effects, func(e Effect) bool { return e.Kind == kind && sure == (e.condition() == "") }) {
				total++
			}
		}
	}
	return total
}
