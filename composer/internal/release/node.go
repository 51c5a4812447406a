package release

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A node is a graph's node during one pass.
type node struct {
	*graph.Node
	// have holds its objects as they are.
	have          []*object
	prior, status claim.NodeStatus
	values        map[string]value
	// open says that its dependants may be released.
	open bool
	// settled says that it has passed, and that no pod of an earlier release is at work.
	settled bool
	// widened says that it sends more grants than are wanted, and narrowing that it need not.
	widened, narrowing bool
	// blocker is the node at the root of its wait.
	blocker *node
	// lent is the object of another claim that it stands for.
	lent claim.ObjectRef
}

// head returns the record of the furthest release that any object has got,
// since Crossplane may have applied only some of them.
func (n *node) head() record {
	var head record
	for _, o := range n.have {
		if c := o.record.compare(head); c > 0 || c == 0 && o.record.anchors() {
			head = o.record
		}
	}
	return head
}

// A stop is why a node is not released.
type stop struct {
	// phase is set if waiting will not help.
	phase           claim.Phase
	reason, message string
	token           string
}

// unanswered stops a node until Crossplane has run a query. It is never seen.
var unanswered = &stop{reason: "Checking", message: "is being checked"}

func refuse(reason, message string) *stop {
	return &stop{phase: claim.Failed, reason: reason, message: message}
}

// advance takes one node through the gate.
func (p *pass) advance(n *node) {
	n.status = claim.NodeStatus{ID: n.ID, Needs: n.Needs}
	closed := p.gate(n)
	if n.Borrowed != nil {
		p.borrow(n, closed)
		p.override(n)
		return
	}
	n.values = p.outputs(n)

	var t *target
	var refused *stop
	if closed == nil {
		if t, refused = p.aim(n); refused == nil {
			refused = p.guard(n, t)
		}
	}
	switch decide(closed == nil, refused == nil, len(n.have) > 0) {
	case release:
		p.release(n, t)
	case hold:
		n.stopped(claim.Held, cmp.Or(closed, refused))
		n.status.Revision, n.status.Passed = cmp.Or(n.prior.Revision, n.head().Revision), n.prior.Passed
		n.status.Object = standsFor(n.have)
	case wait:
		n.stopped(claim.Waiting, cmp.Or(closed, refused))
	}
	n.status.Shared = n.shared()
	p.override(n)
}

// gate stops a node unless all that it needs has passed.
func (p *pass) gate(n *node) *stop {
	const mostNamed = 3
	var closed []string
	for _, id := range n.Needs {
		need := p.byID[id]
		if need.open {
			continue
		}
		closed = append(closed, id)
		if root := cmp.Or(need.blocker, need); n.blocker == nil || urgency(root.status) > urgency(n.blocker.status) {
			n.blocker = root
		}
	}
	if len(closed) == 0 {
		return nil
	}
	message := "waits for " + strings.Join(closed[:min(len(closed), mostNamed)], ", ")
	if len(closed) > mostNamed {
		message += " and " + strconv.Itoa(len(closed)-mostNamed) + " more"
	}
	return &stop{reason: claim.ReasonBlocked, message: message}
}

func (n *node) stopped(phase claim.Phase, s *stop) {
	n.status.Phase, n.status.Reason, n.status.Message, n.status.Approval = cmp.Or(s.phase, phase), s.reason, n.ID+" "+s.message, s.token
}

// override opens a node's gate on its last outputs, until the time that the annotation names.
func (p *pass) override(n *node) {
	text := p.entry(claim.AnnotationOverride, n.ID)
	if text == "" {
		return
	}
	until, err := time.Parse(time.RFC3339, text)
	if err != nil || !p.Now.Before(until) {
		return
	}
	n.open, n.status.OverriddenUntil = true, until.UTC().Format(time.RFC3339)
	if p.wake.IsZero() || until.Before(p.wake) {
		p.wake = until
	}
}

// release sends a target, and marks what it has replaced as spare.
func (p *pass) release(n *node, t *target) {
	// A CronJob's running Jobs were made from the template before.
	busy := slices.ContainsFunc(t.objects, func(o *object) bool { return len(o.live.List("status", "active")) > 0 })
	n.open, n.settled = t.passed, t.passed && !busy
	needs := p.needsOf(n)
	for _, o := range t.objects {
		o.record.Version, o.record.Node = recordVersion, n.Origin
		o.record.Revision, o.record.Serial, o.record.Stage, o.record.Run = t.revision, t.serial, t.stage, t.run
		o.record.Failure = t.failure
		if o.record.anchors() {
			o.record.Needs, o.record.Lingers, o.record.Uses = needs.Needs, needs.Lingers, needs.Uses
		}
		if !t.passed && t.good != "" {
			o.record.Good, o.fallback = t.good, p.fallbackFor(o, t.good)
		}
		p.carry(n, o)
		p.sent[o.key] = o
	}
	p.safeguard(n, t)

	replaced := n.settled || t.failure != nil && t.verdict.State == health.Healthy
	// What old pods mount goes after they do.
	oldPods := slices.ContainsFunc(n.have, func(o *object) bool { return p.sent[o.key].held && o.record.anchors() })
	for _, o := range n.have {
		switch sent := p.sent[o.key]; {
		case !sent.held:
		case p.retainsLeftover(n, o):
			t.leftover = o.ref
		default:
			sent.spare = sent.spare || replaced && (o.record.anchors() || !oldPods) || t.displaces(o)
		}
	}
	p.describe(n, t)
}

// displaces reports whether an object that is no part of a target cannot wait for it to pass: the canary of
// a release that is rolled back, or an autoscaler that would fight it, unless a rollback may need that again.
func (t *target) displaces(o *object) bool {
	if o.ref.Kind == "HorizontalPodAutoscaler" {
		return t.stage == 0 && (t.good == "" || t.failure != nil)
	}
	return t.failure != nil && o.record.Role == graph.Passing
}

// needsOf returns a record with the edges of a release.
func (p *pass) needsOf(n *node) record {
	var r record
	for _, id := range n.Needs {
		need := p.byID[id]
		if r.Needs = append(r.Needs, need.Origin); need.lent.Name != "" {
			r.Uses = append(r.Uses, need.lent)
		}
	}
	if n.settled && !n.widened {
		return r
	}
	var before []string
	for _, o := range n.have {
		before = slices.Concat(before, o.record.Needs, o.record.Lingers)
		for _, used := range o.record.Uses {
			if !slices.Contains(r.Uses, used) {
				r.Uses = append(r.Uses, used)
			}
		}
	}
	if n.prior.Revision != "" && n.prior.Revision != n.head().Revision {
		before = append(before, n.prior.Needs...) // A release that our read does not show yet.
	}
	slices.Sort(before)
	r.Lingers = slices.DeleteFunc(slices.Compact(before), func(origin string) bool { return origin == n.Origin || slices.Contains(r.Needs, origin) })
	return r
}

// carry sets the values of a record that outlive a release.
func (p *pass) carry(n *node, o *object) {
	was := p.existing[o.key]
	if was == nil {
		return
	}
	if health.Is(health.Terraform, o.ref) || health.Is(health.Kustomization, o.ref) {
		o.record.Retry = cmp.Or(p.entry(claim.AnnotationRetry, n.ID), was.record.Retry)
	}
	// Giving up the field would reset it to one, so we keep it until the autoscaler takes it.
	if replicas := was.live.Int("spec", "replicas"); o.autoscaled && replicas > 1 {
		if was.record.Replicas == replicas || was.intent != o.intent && was.template().Get("spec", "replicas") != nil {
			o.record.Replicas = replicas
		}
	}
}

// standsFor returns the object to look at for a node.
func standsFor(objects []*object) claim.ObjectRef {
	if o := mainOf(objects); o != nil {
		return o.ref
	}
	var newest *object
	for _, o := range objects {
		if o.record.anchors() && (newest == nil || o.record.compare(newest.record) > 0) {
			newest = o
		}
	}
	if newest == nil {
		return claim.ObjectRef{}
	}
	return newest.ref
}
