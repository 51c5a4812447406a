package driver

import (
	"cmp"
	"math"
	"slices"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A Record says which release an object belongs to. It also holds the few
// values that may change without a new revision. It is stored on the object,
// and golden tests pin its JSON.
type Record struct {
	Version int `json:"v"`
	// Node is the node's stable id, and Key the object's key in it.
	Node   string       `json:"node"`
	Key    string       `json:"key"`
	Role   graph.Role   `json:"role,omitempty"`
	Naming graph.Naming `json:"naming,omitempty"`

	Revision string `json:"revision"`
	// Serial counts the node's releases, so that a return to an earlier
	// revision is not taken for the release that passed back then.
	Serial int `json:"serial"`
	// Stage counts from one. Zero is the last: the node's own objects.
	Stage int `json:"stage,omitempty"`
	// Run is a digest of the job, without its outputs' values or a retry.
	Run string `json:"run,omitempty"`
	// Edition numbers the built-in defaults that the object's pods have.
	Edition int `json:"edition,omitempty"`

	// Needs holds the stable ids that this release needs. PreviousNeeds holds those
	// that only the one before did: until this one passes, old pods may still use them.
	Needs         []string `json:"needs,omitempty"`
	PreviousNeeds []string `json:"lingers,omitempty"`
	// Uses holds the objects of other claims that it needs.
	Uses []Use `json:"uses,omitempty"`

	// LastHealthy is the last revision that passed, until this one does.
	LastHealthy string `json:"good,omitempty"`
	// Failure is set on a release that is itself a rollback.
	Failure *Failure `json:"failure,omitempty"`

	// Succeeded says that the run has. Its object starts no pod again, even if it is restored without its status.
	Succeeded bool `json:"succeeded,omitempty"`
	// Draining says that the object is about to go, and must start no more runs.
	Draining bool `json:"draining,omitempty"`
	// Unused marks content that no pod has yet been seen at work with.
	Unused bool `json:"unused,omitempty"`

	// Baseline is set while the object's status, which names no generation, has yet to show its last change.
	Baseline *health.Baseline `json:"baseline,omitempty"`

	// Imports holds the UIDs of the objects that a person has let this release take over, until it has.
	Imports []string `json:"imports,omitempty"`

	// NewHosts lists the hosts that a route has gained, until it is known that no other namespace took them at the same moment.
	NewHosts []string `json:"newHosts,omitempty"`

	// Retry is the last retry token, which the object's controller is shown.
	Retry string `json:"retry,omitempty"`
	// Replicas stands in for an autoscaler that has not scaled yet.
	Replicas   int64       `json:"replicas,omitempty"`
	Protection *Protection `json:"data,omitempty"`
}

// A Failure is the release that was rolled back.
type Failure struct {
	// Attempt is a digest of its revision and the retry token of the time.
	Attempt string `json:"attempt"`
	Cause   string `json:"cause"`
	// Shared is Attempt for the whole of a shared release, and Node the one that failed, if it was another.
	Shared string `json:"shared,omitempty"`
	Node   string `json:"node,omitempty"`
}

// Protection is what is in force on an object that holds data.
type Protection struct {
	Type string `json:"type"`
	// Fixed holds the released values of the node's fixed settings, as JSON.
	Fixed  map[string]string `json:"fixed,omitempty"`
	Delete bool              `json:"delete,omitempty"`
	// Delegated is that of graph.Protection.
	Delegated bool `json:"delegated,omitempty"`
	// Unconfirmed says that the controller was told to retain, and has not yet shown that it knows what.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Stated says that the claim itself asks for Delete, and not just its environment's default.
	Stated bool `json:"stated,omitempty"`
	// Manual says that even a harmless plan needs a person's approval.
	Manual bool `json:"manual,omitempty"`
	// ApprovalReason says why plans need approval, where the claim does not ask for that.
	ApprovalReason string    `json:"guard,omitempty"`
	Approval       *Approval `json:"approval,omitempty"`
	// LastApply is this release's last one, until a plan has found nothing left to do.
	LastApply *Apply `json:"lastApply,omitempty"`
	// Unapplied says that no plan has been approved for the object yet, so that it has nothing to destroy.
	Unapplied bool `json:"unapplied,omitempty"`
	// Unproven says that the object has never passed, so that its state may well be empty.
	Unproven bool `json:"unproven,omitempty"`
	// Sensitive lists the outputs that are declared plain, and that a plan has marked sensitive.
	Sensitive []string `json:"sensitive,omitempty"`
	// Anchor is the namespace, as NAME/UID. As a second owner, it keeps the garbage
	// collector from deleting a retained object along with the claim.
	Anchor string `json:"anchor,omitempty"`
}

// An Approval lets a controller apply one plan that it has stored.
type Approval struct {
	// Token is the one that a person gave. A harmless plan has none.
	Token string `json:"token,omitempty"`
	change.PlanID
	// Fuse names the Planner's fuse, if Delete was in force.
	Fuse string `json:"fuse,omitempty"`
}

// An Apply is what came of an approval.
type Apply struct {
	// Source is the revision of what was planned.
	Source string `json:"source"`
	Failed bool   `json:"failed,omitempty"`
}

// Compare orders records by how far the node had come when they were written.
func (r *Record) Compare(other *Record) int {
	return cmp.Or(cmp.Compare(r.Serial, other.Serial), cmp.Compare(cmp.Or(r.Stage, math.MaxInt), cmp.Or(other.Stage, math.MaxInt)))
}

// DependsOn reports whether the object's pods, new or old, may be using a node.
func (r *Record) DependsOn(stableID string) bool {
	return slices.Contains(r.Needs, stableID) || slices.Contains(r.PreviousNeeds, stableID)
}

// OwnsData is that of the object's node, as it was released.
func (r *Record) OwnsData() bool { return r.Protection != nil && !r.Protection.Delegated }

// Anchors reports whether the object stands for its node: it has pods or a
// runner that use what the node needs, and takes time to go.
func (r *Record) Anchors() bool { return r.Role == graph.Main || r.Role == graph.Transient }
