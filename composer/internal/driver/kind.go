package driver

import (
	"cmp"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An ObjectKind holds a driver's rules for one Kubernetes kind. They follow the
// object, so they also hold in a node of another kind, in one that has left the
// claim, and while the claim is invalid. Every field but Kind is optional.
type ObjectKind struct {
	Kind claim.ObjectRef
	// Health is the rule where the catalog gives none. passed says that the
	// object's release has been healthy before.
	Health func(o *Object, passed bool) health.Verdict
	// Assess is Health, for a kind whose rule must look at other objects.
	Assess func(View, *Object) health.Verdict
	// Check returns why an object that exists cannot become next, or nil.
	Check func(v View, next, was *Object) *Finding
	// Irreplaceable reports whether the object holds what its manifest could not make again.
	Irreplaceable func(*Object) bool
	// Replay has a deletion that a Usage refused carried out once the user is gone, with no wait for the garbage
	// collector. That may delete an object that is still wanted, so it is only for kinds that hold nothing.
	Replay bool
	// Busy reports whether pods that the object has started are still at work.
	Busy func(*Object) bool
	// Stopping reports whether pods that the object has replaced have yet to end.
	Stopping func(*Object) bool
	// Schedules says that the object starts runs by itself, until its record says Draining.
	Schedules bool
	// Serving reports whether pods of the object's present manifest may be at work,
	// and so outlast that manifest. Without it, they are taken to.
	Serving func(*Object) bool

	// Carry sets the values of next's record that outlive a release.
	Carry func(next, was *Object, retryToken string)
	// Steer sets the fields of a manifest that come from the record, and not from the revision.
	Steer func(r *Record, manifest resource.Object)
	// Recover improves on the guess at a record that cannot be read.
	Recover func(guess *Record, live resource.Object)
	// Sweep has the kind searched for by label when a claim has no status to go by.
	Sweep bool
	// Receipt is Sweep, for the kind of a step's receipt: only claims with a node of this driver search for it.
	Receipt bool

	// Provisioner is set if the object only stands for things outside the cluster.
	Provisioner Provisioner
}

// A Provisioner is the controller of a kind that makes things outside the
// cluster. Deleting such an object destroys them only if its record says Delete,
// so the object can always go.
type Provisioner interface {
	// State identifies the record that the controller keeps of what an object has made.
	State(manifest resource.Object) string
	// Unspent reports whether an approval still covers what the controller would apply.
	Unspent(a *Approval, live resource.Object) bool
	// Outcome returns what came of an approval that is spent, or nil if no apply began.
	Outcome(a *Approval, live resource.Object) *Apply
	// HasApplied reports whether the controller says that it has begun an apply, now or ever.
	HasApplied(live resource.Object) bool
	// Running reports whether deleting the object now would cut a run short.
	Running(live resource.Object, clock health.Clock) bool
	// DestroyError returns the controller's text if it has failed to finish
	// deleting an object, and the sensitive values that the text may hold.
	DestroyError(View, *Object) (text string, sensitive []string)
}

// CarryRetry is the Carry of a kind whose controller is shown the last retry token.
func CarryRetry(next, was *Object, retryToken string) {
	next.Record.Retry = cmp.Or(retryToken, was.Record.Retry)
}
