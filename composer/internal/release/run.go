package release

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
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

// exclusive stops a new run while another of the node's is not over. It asks
// the cluster, since a Job that was dropped is no longer observed. One that has
// no running pod is given up, so that a mistyped image does not block its fix.
func (p *pass) exclusive(n *node, t *target) *stop {
	i := slices.IndexFunc(t.objects, func(o *object) bool { return o.record.Naming == graph.ByRun && p.existing[o.key] == nil })
	if i < 0 {
		return nil
	}
	next := t.objects[i]
	others, answered := p.list(next.ref, map[string]string{claim.LabelClaim: p.name, claim.LabelNode: n.ID})
	if !answered {
		return unanswered
	}
	for _, o := range n.have {
		if o.record.Naming == graph.ByRun {
			others = append(others, o.live)
		}
	}
	var wait *stop
	for _, other := range others {
		if state := health.Of(other, nil).State; other.Ref() == next.ref || state == health.Healthy || state == health.Failed {
			continue
		}
		if held := p.sent[keyOf(other.Ref())]; held != nil {
			held.spare = held.live.Get("status", "ready") != nil && held.live.Int("status", "ready") == 0
		}
		if wait == nil {
			wait = &stop{reason: "PreviousRunActive", message: "waits for its previous run, " + other.Ref().String() + ", to end"}
		}
	}
	return wait
}
