package release

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// aimOrRollBack aims at the wanted revision until it fails, and from then on at
// the last good one. The failure is stored on the objects, so only a change to
// the node or a retry ends the rollback.
func (p *pass) aimOrRollBack(n *node, want *bound) *target {
	head := n.head()
	attempt := digest.Of(revisionDigits, want.revision, p.entry(claim.AnnotationRetry, n.ID))
	if head.Failure != nil && head.Failure.Attempt == attempt {
		return p.rollback(n, head.Revision, head.Serial, head.Failure)
	}
	t := p.stage(n, want, true)
	t.good = n.lastGood(t.serial)
	if t.verdict.State != health.Failed || t.passed || t.good == "" || t.good == t.revision {
		return t
	}
	return p.rollback(n, t.good, t.serial+1, &failure{Attempt: attempt, Cause: p.explain(n, t)})
}

// lastGood returns the last revision that was healthy before the release with this serial.
func (n *node) lastGood(serial int) string {
	head := n.head()
	if head.Serial == serial || head.Stage != 0 || head.Failure != nil {
		return head.Good
	}
	current := slices.DeleteFunc(slices.Clone(n.have), func(o *object) bool { return o.record.compare(head) != 0 })
	unhealthy := func(o *object) bool { return health.Of(o.live, nil).State != health.Healthy }
	if n.prior.Passed == latch(head.Revision, head.Serial, current) || head.Good == "" && mainOf(current) != nil && !slices.ContainsFunc(current, unhealthy) {
		return head.Revision
	}
	return head.Good
}

// fallbackFor returns the manifest that an object had in the good revision, if it was part of it.
func (p *pass) fallbackFor(o *object, good string) string {
	switch was := p.existing[o.key]; {
	case was == nil:
		return ""
	case was.record.Revision == good && was.record.Stage == 0:
		return was.intent
	case was.record.Good == good:
		return was.fallback
	}
	return ""
}

func (p *pass) rollback(n *node, good string, serial int, f *failure) *target {
	t := &target{revision: good, serial: serial, good: good, failure: f}
	for _, o := range n.have {
		if intent := p.fallbackFor(o, good); intent != "" {
			old := again(o, intent)
			old.autoscaled = health.Is(health.Deployment, o.ref) && old.template().Get("spec", "replicas") == nil
			t.objects = append(t.objects, old)
		}
	}
	p.assess(n, t)
	return t
}
