package engine

import (
	"cmp"
	"strconv"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// A controller that plans applies nothing by itself. Each plan is read, and then
// approved in the object's record: by the engine if it is harmless, and otherwise
// by a person. The approval leaves the record as soon as it is spent.

// gatePlan records on an object which plan its controller may apply, if any.
func (r *reconciler) gatePlan(n *node, c *candidate, o *driver.Object) {
	wanted, next, was := n.Protection, o.Record.Protection, &driver.Protection{}
	existing := r.existing[o.Key]
	if existing != nil {
		was = cmp.Or(existing.Record.Protection, was)
	}
	next.ApprovalReason, next.Sensitive = c.reason.Message, n.Current.Marked
	r.noteProgress(n, c, next, existing)
	next.Manual = wanted.Manual || wanted.Suspend || next.ApprovalReason != ""
	// A controller destroys without asking, so turning Delete on is a change to approve.
	asksDelete := wanted.Delete && !was.Delete && wanted.Manual
	// The same edit may lift a protection in the cloud, without which a destroy would never end. So that is applied first.
	tried := existing == nil || c.Passed || c.assessment.State == health.Failed || was.LastApply != nil && was.LastApply.Failed
	next.Delete = wanted.Delete && (was.Delete || !next.Manual && tried)

	// The fuse is sent with the release, so that it is in place by the time that there is a plan.
	fuse, fused := "", true
	if (next.Delete || asksDelete) && !wanted.Suspend && (!c.Passed || c.Plan != nil) || was.Approval != nil && was.Approval.Fuse != "" {
		fuse, fused = r.sendFuse(n, c, o)
	}
	if c.assessment.Release == "" || wanted.Suspend || o.Record.Retry != existing.Record.Retry {
		return // A new plan is to come, or none may be applied.
	}
	if c.assessment.State != health.Healthy {
		next.LastApply = was.LastApply
	}
	if was.Approval != nil {
		r.followApproval(c, o, was.Approval)
		return
	}
	// The generation rises with every change, and with the approval itself, so a token is good once.
	tokenFor := func(parts ...string) string {
		return digest.Of(tokenDigits, append(parts, o.Live.UID(), strconv.FormatInt(o.Live.Generation(), 10), c.Step.Revision, strconv.FormatBool(asksDelete))...)
	}
	if c.Plan == nil {
		if asksDelete && c.Passed && c.assessment.State <= health.Working {
			next.Delete = r.awaitDelete(c, tokenFor("delete"))
		}
		return
	}
	approval := &driver.Approval{PlanID: c.Plan.PlanID, Fuse: fuse}
	switch token := tokenFor("plan", c.Plan.Digest); {
	case !next.Manual && len(c.Plan.Risks) == 0:
		if !r.isDue(c, next.LastApply) {
			return
		}
	case r.approves(token):
		approval.Token, c.applying = token, true
	default:
		c.token = token
		r.awaitPlan(n, c, asksDelete)
		return
	}
	if r.moving = true; fused {
		next.Approval, next.Delete, next.Unapplied = approval, next.Delete || asksDelete, false
	}
}

// noteProgress records how far an object has come towards its first pass.
func (r *reconciler) noteProgress(n *node, c *candidate, next *driver.Protection, existing *driver.Object) {
	switch {
	case c.Passed:
	case existing == nil:
		// Where the state cannot be looked at, only the first plan of a lost node can show that it is missing.
		next.Unapplied, next.Unproven = true, !n.Lost || n.State.Secret != ""
	case existing.Record.Protection != nil:
		// A stale read can put back a record from before the first approval, so the controller is asked too.
		was, controller := existing.Record.Protection, r.kinds.of(existing).Provisioner
		next.Unapplied, next.Unproven = was.Unapplied && controller != nil && !controller.HasApplied(existing.Live), was.Unproven
	}
}

// sendFuse sends a node's fuse. It returns its name, and whether a Usage keeps it from being deleted first.
func (r *reconciler) sendFuse(n *node, c *candidate, main *driver.Object) (name string, inPlace bool) {
	o := n.driver.(driver.Planner).Fuse(r.view, &n.Node, main)
	existing := r.existing[o.Key]
	if existing == nil {
		if taken := driver.CheckName(r.view, o.Ref, r.owns); taken != nil {
			if taken[0].Action == driver.Refuse {
				c.assessment.Verdict, c.Plan = health.Verdict{State: health.Failed, Reason: taken[0].Reason, Message: taken[0].Message}, nil
			}
			return o.Ref.Name, false
		}
	}
	r.send(n, c, o)
	return o.Ref.Name, existing != nil && existing.Live.Label(claim.LabelInUse) != "" && r.usageOf(o)
}

// followApproval keeps an approval until it is spent or withdrawn, and then notes what came of it.
func (r *reconciler) followApproval(c *candidate, o *driver.Object, a *driver.Approval) {
	next := o.Record.Protection
	if r.stands(a, o) && (a.Token != "" || !next.Manual) {
		next.Approval, c.applying = a, a.Token != ""
	} else if controller := r.kinds.of(o).Provisioner; controller != nil {
		next.LastApply = controller.Outcome(a, o.Live)
	}
}

// stands reports whether an approval has been neither withdrawn nor used up.
func (v *view) stands(a *driver.Approval, o *driver.Object) bool {
	controller := v.kinds.of(o).Provisioner
	return a != nil && controller != nil && (a.Token == "" || v.approves(a.Token)) && controller.Unspent(a, o.Live)
}

// isDue reports whether the time has come for a plan that needs no person, and sets the verdict until it is applied.
func (r *reconciler) isDue(c *candidate, last *driver.Apply) bool {
	c.assessment.Verdict = health.Verdict{State: health.Working, Reason: "Applying", Message: "is applying"}
	if last != nil && last.Failed {
		c.assessment.Verdict = driver.FailedApply(c.Plan.LastError)
	}
	return r.Elapsed(c.Plan.NotBefore, 0)
}

// mostRisks keeps a plan that destroys everything from filling the status.
const mostRisks = 10

// awaitPlan says what an approval of the pending plan would allow.
func (r *reconciler) awaitPlan(n *node, c *candidate, turnsOnDelete bool) {
	c.Approval = "awaits approval of its plan"
	if plan := c.Plan.Content; plan != nil && plan.Counts() != (tfplan.Counts{}) {
		c.Approval += " (" + plan.Counts().String() + ")"
	}
	if len(c.Plan.Risks) > 0 {
		c.Approval += ", which " + r.redact(atMost(mostRisks, c.Plan.Risks))
	}
	if c.Approval += since(n, c.reason); turnsOnDelete {
		c.Approval += ", and of deletionPolicy: Delete"
	}
	switch c.assessment.Message = c.Approval; {
	case c.Plan.LastStale:
		c.assessment.Message += "; its last plan had gone stale, so nothing was applied"
	case c.Plan.LastError != "":
		c.assessment.Message, c.assessment.Cause = c.Approval+"; its last apply failed", c.Plan.LastError
	}
}
