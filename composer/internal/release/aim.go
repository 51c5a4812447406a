package release

import (
	"reflect"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A target is what a node sends if it is released.
type target struct {
	objects  []*object
	revision string
	serial   int
	// stage counts from one. Zero is the node's own objects.
	stage int
	pause time.Duration
	run   string
	// want is the whole of the wanted revision. It is nil for a kept run or a rollback.
	want *bound

	good    string
	failure *failure

	verdict health.Verdict
	// passed says that the wanted revision has been healthy, now or before.
	passed bool
	latch  string
	// caution says why the plan of this release needs approval.
	caution string
	// token approves what is pending.
	token string
	// approved says that an approved plan is being applied.
	approved bool
	// leftover is an object that the node no longer has, and retains.
	leftover claim.ObjectRef
}

// aim picks a node's target, and assesses it.
func (p *pass) aim(n *node) (*target, *stop) {
	if run := runOf(p.Graph, n.Node); run != "" {
		return p.aimRun(n, run)
	}
	want, stop := p.bind(n, "")
	if stop != nil {
		return nil, stop
	}
	if n.Rollback {
		return p.aimOrRollBack(n, want), nil
	}
	t := p.stage(n, want, true)
	t.good = n.lastGranted(t.revision)
	return t, nil
}

// serialFor returns the serial of the release of a revision: the one under way, or the next.
func (n *node) serialFor(revision string) int {
	head := n.head()
	if head.Revision == revision && head.Failure == nil {
		return head.Serial
	}
	return head.Serial + 1
}

// stage returns the first stage that is not healthy yet, or else the node's own
// objects. With resume, it never goes back to a stage that was left behind.
func (p *pass) stage(n *node, want *bound, resume bool) *target {
	serial, first := n.serialFor(want.revision), 0
	if head := n.head(); resume && head.Serial == serial {
		if first = head.Stage - 1; head.Stage == 0 {
			first = len(n.Stages)
		}
	}
	for i := max(first, 0); i < len(n.Stages); i++ {
		if n.Stages[i].Canary && !p.replacesPods(want) {
			continue
		}
		t := &target{objects: want.stages[i], revision: want.revision, serial: serial, stage: i + 1, pause: n.Stages[i].Pause, want: want}
		if p.assess(n, t); t.verdict.State != health.Healthy {
			return t
		}
	}
	t := &target{objects: want.objects, revision: want.revision, serial: serial, want: want}
	p.assess(n, t)
	return t
}

// replacesPods reports whether a revision changes the pods of an object that
// exists. A first install or a change of scale has nothing to try out.
func (p *pass) replacesPods(want *bound) bool {
	return slices.ContainsFunc(want.objects, func(o *object) bool {
		was := p.existing[o.key]
		return o.record.Role == graph.Main && was != nil &&
			!reflect.DeepEqual(was.template().Get("spec", "template"), o.template().Get("spec", "template"))
	})
}

// again returns an existing object, to release it with the given manifest.
func again(o *object, intent string) *object {
	return &object{ref: o.ref, key: o.key, intent: intent, data: o.data, record: record{Key: o.record.Key, Role: o.record.Role, Naming: o.record.Naming}}
}
