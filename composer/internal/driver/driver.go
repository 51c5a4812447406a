// Package driver is the contract between the engine and the kinds of node.
//
// The engine owns what holds for every kind: the gate, approval, suspension,
// retention, the order of removal and the status. A [Driver], one in each folder
// here, says what its kind sends, what may stop that, and when it is healthy.
// It reads a [View], keeps no state, and changes nothing that it is shown.
//
// Drivers import this package, and neither the engine nor each other.
package driver

import (
	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A Driver is all that the engine knows about one kind of node. Embed [Base]
// for the methods that need nothing special.
type Driver interface {
	// Outputs returns the node's outputs, as they are now. It is called first,
	// and behind a closed gate too.
	Outputs(View, *Node) Outputs
	// Target returns what to send now, or why that cannot be known.
	Target(View, *Node) (Step, *Finding)
	// Assess says how a step is doing, once the cluster shows all of it.
	Assess(View, *Node, Step) health.Verdict
	// Check returns whatever stands in the way of a change, in any order. It is
	// called for an empty change too.
	Check(View, *Node, Change) []Finding
	// ObjectKinds returns the Kubernetes kinds that the driver has rules for.
	ObjectKinds() []ObjectKind
}

// A Planner is a driver whose controller can plan a change without making it.
// A change is then sent at once, and its plan is what waits: the controller
// applies only one that the record of its object approves.
type Planner interface {
	// Plan returns the plan of a step that was assessed as pending.
	Plan(View, *Node, Step) *change.Plan
	// Fuse returns an Input, with the key FuseKey, that must outlive a Main object
	// which is deleted with Delete in force while it has an approval.
	Fuse(v View, n *Node, main *Object) *Object
}

// FuseKey is the key of a Planner's fuse in its node. No template's key has a slash.
const FuseKey = "purlin/fuse"

// A Policy is a driver that also has a say in the nodes of other kinds. The
// engine shows it every node, its own among them.
type Policy interface {
	// Admit is Check, for a node of any kind.
	Admit(View, *Node, Change) []Finding
	// Review returns the status of a released node, with what only the policy can tell.
	Review(View, *Node, claim.NodeStatus) claim.NodeStatus
}

// A Change is what a step would do, along with the step.
type Change struct {
	change.Change
	Step Step
	// Passed says that the step has been healthy, now or before.
	Passed bool
}

// Base is the driver of a plain set of objects.
type Base struct{}

// Outputs reads the outputs that the node declares.
func (Base) Outputs(v View, n *Node) Outputs { return ReadOutputs(v, n, nil) }

// Target returns the first stage that is not healthy yet, or else the node's own objects.
func (Base) Target(v View, n *Node) (Step, *Finding) {
	rev, stop := v.Bind(n, Binding{})
	if stop != nil {
		return Step{}, stop
	}
	s := NextStep(v, n, rev, n.StagesDone(rev.ID))
	if n.Import.Name != "" {
		s.Imports = []claim.ObjectRef{n.Import}
	}
	return s, nil
}

// Assess returns the verdict on the step's worst object.
func (Base) Assess(v View, n *Node, s Step) health.Verdict { return Worst(v, n, s, nil) }

// Check finds nothing.
func (Base) Check(View, *Node, Change) []Finding { return nil }

// ObjectKinds returns none.
func (Base) ObjectKinds() []ObjectKind { return nil }
