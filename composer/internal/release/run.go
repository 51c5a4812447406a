package release

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// aimRun keeps the Job that was made for this run, with the values that it was
// made with, or else aims at a new one. The Job is the only memory of a run.
func (p *pass) aimRun(n *node, run string) (*target, *stop) {
	attempt, retried := run, false
	if token := p.entry(claim.AnnotationRetry, n.ID); token != "" {
		attempt, retried = digest.Of(revisionDigits, run, token), true
	}
	var kept *object
	for _, o := range n.have {
		if o.record.Naming != graph.ByRun || o.live.Terminating() {
			continue
		}
		state := health.Of(o.live, nil).State
		counts := o.record.Run == run && (state != health.Failed || !retried || o.record.Revision == attempt)
		if n.Once && state == health.Healthy || counts && (kept == nil || health.Of(kept.live, nil).State == health.Failed) {
			kept = o
		}
	}
	if kept == nil {
		want, stop := p.bind(n, attempt)
		if stop != nil {
			return nil, stop
		}
		t := p.stage(n, want, false)
		t.run = run
		return t, nil
	}

	t := &target{revision: kept.record.Revision, serial: n.serialFor(kept.record.Revision), run: kept.record.Run}
	for _, o := range n.have {
		if o == kept || !o.record.anchors() && strings.Contains(kept.intent, `"`+o.ref.Name+`"`) {
			t.objects = append(t.objects, again(o, o.intent))
		}
	}
	p.assess(n, t)
	return t, nil
}

// The reasons of a job that waits for another run: one that has started, and one that has not.
const (
	reasonRunActive   = "PreviousRunActive"
	reasonRunReplaced = "ReplacingRun"
)

// exclusive stops a run while another of the node's is not over. For a new one
// it asks the cluster, since a Job that was dropped is no longer observed. A run
// that never started is given up, so that a mistyped image does not block its fix.
func (p *pass) exclusive(n *node, t *target) *stop {
	i := slices.IndexFunc(t.objects, func(o *object) bool { return o.record.Naming == graph.ByRun })
	if i < 0 {
		return nil
	}
	next := t.objects[i]
	var others []resource.Object
	for _, o := range n.have {
		if o.record.Naming == graph.ByRun {
			others = append(others, o.live)
		}
	}
	if p.existing[next.key] == nil {
		listed, answered := p.list(next.ref, map[string]string{claim.LabelClaim: p.name, claim.LabelNode: n.ID})
		if !answered {
			return unanswered
		}
		others = append(others, listed...)
	}
	var wait *stop
	for _, other := range others {
		if other.Ref() == next.ref || ended(other) {
			continue
		}
		// A pod is not ready while it stops either, and only our last status knows that it once was.
		started := health.Started(other) || n.prior.Reason == health.Running || n.prior.Reason == reasonRunActive
		if held := p.sent[keyOf(other.Ref())]; held != nil {
			held.spare = !started && held.live.Get("status", "ready") != nil
		}
		if wait == nil {
			wait = &stop{reason: reasonRunReplaced, message: "waits for its previous run, " + other.Ref().String() + ", to end"}
		}
		if started {
			wait.reason = reasonRunActive
		}
	}
	return wait
}

func ended(run resource.Object) bool {
	state := health.Of(run, nil).State
	return state == health.Healthy || state == health.Failed
}

// atWork reports whether an object is a run that removing it would cut short.
func atWork(o *object) bool {
	return o.record.Naming == graph.ByRun && health.Started(o.live) && !ended(o.live) && !o.live.Terminating()
}
