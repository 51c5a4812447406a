package release

import (
	"cmp"
	"math"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

const recordVersion = 1

// A record says which release an object belongs to. It also holds the few
// values that may change without a new revision. Golden tests pin its JSON.
type record struct {
	Version int `json:"v"`
	// Node is the node's origin, and Key the object's key in it.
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

	// Needs holds the origins that this release needs. Lingers holds those that
	// only the one before did: until this one passes, old pods may still use them.
	Needs   []string `json:"needs,omitempty"`
	Lingers []string `json:"lingers,omitempty"`
	// Uses holds the objects of other claims that it needs.
	Uses []claim.ObjectRef `json:"uses,omitempty"`

	// Good is the last healthy revision, until this one passes.
	Good string `json:"good,omitempty"`
	// Failure is set on a release that is itself a rollback.
	Failure *failure `json:"failure,omitempty"`

	// Retry is the last retry token, which the object's controller is shown.
	Retry string `json:"retry,omitempty"`
	// Replicas stands in for an autoscaler that has not scaled yet.
	Replicas int64       `json:"replicas,omitempty"`
	Data     *safeguards `json:"data,omitempty"`
}

// A failure is the release that was rolled back.
type failure struct {
	// Attempt is a digest of its revision and the retry token of the time.
	Attempt string `json:"attempt"`
	Cause   string `json:"cause"`
}

// safeguards are what is in force on an object that holds data.
type safeguards struct {
	Type string `json:"type"`
	// Fixed holds the released values of the node's fixed settings, as JSON.
	Fixed  map[string]string `json:"fixed,omitempty"`
	Delete bool              `json:"delete,omitempty"`
	// Stated says that the claim itself asks for Delete, and not just its environment's default.
	Stated bool `json:"stated,omitempty"`
	// Manual keeps tofu-controller from applying a plan unasked.
	Manual bool `json:"manual,omitempty"`
	// Guard says why plans need approval until this node next passes.
	Guard    string    `json:"guard,omitempty"`
	Approval *approval `json:"approval,omitempty"`
	// Anchor is the namespace, as NAME/UID. As a second owner, it keeps the garbage
	// collector from deleting a retained object along with the claim.
	Anchor string `json:"anchor,omitempty"`
}

// An approval is one that tofu-controller has been given and has not used up.
type approval struct {
	Token string `json:"token"`
	Plan  string `json:"plan"`
	// Source is the revision of the module's source that was planned.
	Source string `json:"source"`
}

// compare orders records by how far the node had come when they were written.
func (r record) compare(other record) int {
	stage := func(r record) int { return cmp.Or(r.Stage, math.MaxInt) }
	return cmp.Or(cmp.Compare(r.Serial, other.Serial), cmp.Compare(stage(r), stage(other)))
}

// uses reports whether the object's pods, new or old, may be using a node.
func (r record) uses(origin string) bool {
	return slices.Contains(r.Needs, origin) || slices.Contains(r.Lingers, origin)
}

// anchors reports whether the object stands for its node: it has pods or a
// runner that use what the node needs, and takes time to go.
func (r record) anchors() bool { return r.Role == graph.Main || r.Role == graph.Passing }
