package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A node is what drivers see of one, and what the engine has decided about it.
type node struct {
	driver.Node
	driver driver.Driver
	status claim.NodeStatus
	change change.Change
	// open says that its dependants may be released.
	open bool
	// unanswered says that it, or what it needs, lacks the answer to a query.
	unanswered bool
	// interim says that it sends more than is wanted.
	interim bool
	// revocable says that its release may yet be rolled back.
	revocable bool
	// notable says that its message is worth showing although it is Ready.
	notable bool
	// loss identifies the loss of its object, once the cluster shows the placeholder.
	loss string
	// blocker is the node at the root of its wait.
	blocker *node
	// masked holds the plain outputs that show a sensitive value or are too large, as the status has them.
	masked map[string]json.RawMessage
}

// plans reports whether the node's controller can plan a change without making it.
func (n *node) plans() bool {
	_, ok := n.driver.(driver.Planner)
	return ok
}

// A candidate is a node's target, with all that is known about sending it.
type candidate struct {
	driver.Change
	assessment driver.Assessment
	// reason is why the change needs approval although the claim does not ask for that.
	reason driver.Finding
	// token approves what is pending.
	token string
	// imports holds the UIDs of the objects that it has approval to take over.
	imports []string
	// applying says that a plan which a person approved is being applied.
	applying bool
}

// A stop is why a node is not released.
type stop struct {
	driver.Finding
	// token approves the change, if that is what it waits for.
	token string
}

// readStandings lets the nodes that share a release see each other, whatever their order.
func (v *view) readStandings() {
	for _, n := range v.nodes {
		if p, ok := n.driver.(driver.Participant); ok && n.SharesRelease {
			n.Standing = p.Standing(v, &n.Node)
		}
	}
}

// advance takes one node through the gate.
func (r *reconciler) advance(n *node) {
	n.status = claim.NodeStatus{ID: n.ID, Needs: n.Needs}
	var c candidate
	var stopped *stop
	misses := r.misses
	closed := r.gate(n)
	if closed == nil {
		if stopped = r.consider(n, &c); stopped == nil {
			stopped = r.makeRoom(n, &c)
		}
	} else if r.mayOpen(n) {
		n.unanswered = true
		r.consider(n, &candidate{}) // Only for its queries.
	}
	n.unanswered = n.unanswered || r.misses > misses
	switch decide(closed == nil, stopped == nil, len(n.Existing) > 0) {
	case release:
		r.release(n, &c)
	case hold:
		r.stop(n, claim.Held, cmp.Or(closed, stopped))
		n.status.Revision, n.status.Passed = cmp.Or(n.Prior.Revision, n.Head().Revision), n.Prior.Passed
	case wait:
		r.stop(n, claim.Waiting, cmp.Or(closed, stopped))
	}
	n.change = c.Change.Change
	n.rememberExternal()
	if n.status.Holds = r.holds(n); len(n.Existing) == 0 && len(n.status.Holds) > 0 {
		n.status.Passed = n.Prior.Passed // It tells this loss from the next.
	}
	n.status.Object = cmp.Or(n.Current.Owner, n.status.Object, standsFor(n.Existing))
	n.status.Shared = r.shared(n)
	r.override(n)
	r.joinShared(n)
}

// gate stops a node unless all that it needs has passed.
func (r *reconciler) gate(n *node) *stop {
	var closed []string
	for _, id := range n.Needs {
		need := r.byID[id]
		if need.open {
			continue
		}
		closed = append(closed, id)
		if root := cmp.Or(need.blocker, need); n.blocker == nil || root.status.Urgency() > n.blocker.status.Urgency() {
			n.blocker = root
		}
	}
	if len(closed) == 0 {
		return nil
	}
	return &stop{Finding: driver.Waiting(claim.ReasonBlocked, "waits for "+few(closed))}
}

// mayOpen reports whether a closed gate may only be waiting for answers. Crossplane allows six calls,
// so the nodes behind it must ask at the same time, and not each in its turn.
func (r *reconciler) mayOpen(n *node) bool {
	return !slices.ContainsFunc(n.Needs, func(id string) bool {
		need := r.byID[id]
		unmade := len(need.Objects) > 0 && len(need.Existing) == 0
		return !need.open && (!need.unanswered || unmade)
	})
}

// consider fills in a node's candidate, and returns what stops it.
func (r *reconciler) consider(n *node, c *candidate) *stop {
	step, finding := n.driver.Target(r.view, &n.Node)
	if finding != nil {
		return &stop{Finding: *finding}
	}
	c.assessment = r.Assess(&n.Node, step)
	c.Change = driver.Change{Change: r.changeOf(n, &step), Step: step, Passed: c.assessment.Passed}
	if planner, ok := n.driver.(driver.Planner); ok && c.assessment.State == health.Pending {
		step.Passed = c.Passed
		c.Plan = planner.Plan(r.view, &n.Node, step)
	}
	return r.judge(n, c, r.check(n, c.Change))
}

func (r *reconciler) stop(n *node, phase claim.Phase, s *stop) {
	switch s.Action {
	case driver.Refuse:
		phase = claim.Failed
	case driver.NeedsApproval:
		phase = claim.AwaitingApproval
	}
	n.status.Phase, n.status.Reason, n.status.Message, n.status.Approval = phase, s.Reason, n.ID+" "+s.Message, s.token
	r.moving = r.moving || s.Brief
	r.markObsolete(s.Abandons)
	for _, o := range s.Drains {
		r.drain(o)
	}
}

func (r *reconciler) markObsolete(objects []*driver.Object) {
	for _, o := range objects {
		if sent := r.sent[o.Key]; sent != nil && sent.held {
			sent.obsolete = true
		}
	}
}

// override opens a node's gate on its last outputs, until the time that the annotation names.
func (r *reconciler) override(n *node) {
	text := r.entry(claim.AnnotationOverride, n.ID)
	if text == "" || n.Current.Withheld {
		return
	}
	until, err := time.Parse(time.RFC3339, text)
	if err != nil || r.Elapsed(until, 0) {
		return
	}
	n.open, n.status.OverriddenUntil = true, until.UTC().Format(time.RFC3339)
}

// standsFor returns the object to look at for a node.
func standsFor(objects []*driver.Object) claim.ObjectRef {
	if o := driver.MainOf(objects); o != nil {
		return o.Ref
	}
	var newest *driver.Object
	for _, o := range objects {
		if o.Record.Anchors() && (newest == nil || o.Record.Compare(&newest.Record) > 0) {
			newest = o
		}
	}
	if newest == nil {
		return claim.ObjectRef{}
	}
	return newest.Ref
}

func anchors(objects []*driver.Object) bool {
	return slices.ContainsFunc(objects, func(o *driver.Object) bool { return o.Record.Anchors() })
}
