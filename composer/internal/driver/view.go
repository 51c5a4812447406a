package driver

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A View is one look at a claim and its cluster. Nothing that it returns may be changed.
//
// The cluster is read through queries, which Crossplane answers before it calls
// again. A response with an unanswered query is never applied, so a driver that
// gets no answer need only go on asking for whatever else it will want.
type View interface {
	// Name and Namespace are the claim's.
	Name() string
	Namespace() string
	// Claim is the whole object.
	Claim() resource.Object
	Graph() *graph.Graph
	health.Clock

	// Nodes returns the claim's nodes in release order.
	Nodes() []*Node
	// Node returns the node with an id that the graph has.
	Node(id string) *Node
	// Existing returns one of the claim's objects, or nil.
	Existing(claim.ObjectRef) *Object
	// Removed returns the existing objects of the nodes that have left the claim.
	Removed() []*Object
	// Users returns the nodes whose pods, as they exist, were released with n.
	// One that has left the claim is nil.
	Users(n *Node) []*Node
	// HasOutgoingUsers reports whether some of those pods belong to an object that is being removed.
	HasOutgoingUsers(n *Node) bool
	// RetryToken returns the token of the last `purlin retry` of a node.
	RetryToken(*Node) string

	// Get and List ask for objects in the claim's namespace.
	Get(claim.ObjectRef) (found resource.Object, answered bool)
	List(kind claim.ObjectRef, labels map[string]string) (found []resource.Object, answered bool)
	// ListCluster asks for the objects of a kind in the whole cluster.
	ListCluster(kind claim.ObjectRef, labels map[string]string) (found []resource.Object, answered bool)
	// Exported is the only query whose namespace a claim picks. It asks for the Secrets in which an
	// entry of another namespace is exported to this claim and, only once there is one, for their owner.
	Exported(graph.SharedRef) (owner resource.Object, secrets []resource.Object, answered bool)
	// NamespaceObject asks for the claim's Namespace.
	NamespaceObject() (found resource.Object, answered bool)
	// Installed reports whether the cluster serves a kind. To ask for objects of
	// one that it does not serve fails the reconcile.
	Installed(kind claim.ObjectRef) (yes, answered bool)
	// StatusOf returns the status of another claim that a query has found.
	StatusOf(other resource.Object) claim.Status

	// Bind fills a node's references from the outputs of what it needs.
	Bind(*Node, Binding) (*Revision, *Finding)
	// Assess says how a step would be doing if it were the target.
	Assess(*Node, Step) Assessment
	// Health applies the catalog's rule to an object, or else its kind's.
	// passed says that the object's release has been healthy before.
	Health(o *Object, passed bool) health.Verdict
	// Idle reports whether an existing object has no run at work, and will start none.
	Idle(*Object) bool
	// Explain words a verdict on a step for a status, with no sensitive value in it.
	Explain(Step, health.Verdict) string
}

// An Assessment is the verdict on a step, with what is remembered of it.
type Assessment struct {
	health.Verdict
	// Passed says that the step is the wanted revision, and has been healthy now or before.
	Passed bool
	// Release identifies this release of these very objects. It is empty until the cluster shows them.
	Release string
}

// Serves reports whether the cluster is known to serve a kind.
func Serves(v View, kind claim.ObjectRef) bool {
	yes, _ := v.Installed(kind)
	return yes
}

// Command returns the words that tell a person to run a command of purlin on the claim.
func Command(v View, command string, n *Node) string {
	target := v.Name()
	if n != nil {
		target += " " + n.ID
	}
	return "run purlin " + command + " " + target + " -n " + v.Namespace()
}

// MainToCome returns a node's Main object, and whether the cluster could have it and has none of that name.
func MainToCome(v View, n *Node) (claim.ObjectRef, bool) {
	main := n.Main()
	if MainOf(n.Existing) != nil || !Serves(v, main) {
		return main, false
	}
	live, answered := v.Get(main)
	return main, answered && live == nil
}
