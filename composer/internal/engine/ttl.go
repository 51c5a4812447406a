package engine

import (
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A pace says how soon to look again, if no event comes first. Every look makes
// Crossplane apply each object again, so it is as slow as the events allow.
type pace struct{ moving, stuck, settled time.Duration }

var (
	// watched is the usual case: each change brings an event, and the timer is only a backstop.
	watched = pace{moving: 30 * time.Second, stuck: time.Minute, settled: 15 * time.Minute}
	// partlyWatched is for a request whose answers may change with no event.
	partlyWatched = pace{moving: 2 * time.Second, stuck: 10 * time.Second, settled: time.Minute}
	// Crossplane's circuit breaker opens during an ordinary rollout, and only an event can close it. It then lets
	// one event through, and drops all that follow within halfOpen. After a longer silence the next one gets through.
	dropping = pace{moving: time.Second, stuck: 2 * time.Second, settled: 2 * time.Second}
	probing  = pace{moving: 10 * time.Second, stuck: halfOpen, settled: halfOpen}
)

const (
	halfOpen = 30 * time.Second
	// skew allows for the API server's clock, and for an event that came late.
	skew = 10 * time.Second
)

func (r *reconciler) ttl(s claim.Status) time.Duration {
	choose := func(p pace) time.Duration {
		switch {
		case r.moving || s.Phase != claim.Invalid && slices.ContainsFunc(s.Nodes, func(n claim.NodeStatus) bool { return n.Phase == claim.Progressing }):
			return p.moving
		case s.Phase != claim.Ready:
			return p.stuck
		}
		return p.settled
	}
	ttl := choose(watched)
	if r.req.Claim.Condition("Responsive").Text("status") == "False" {
		if ttl = choose(probing); r.writtenSince(r.req.Now.Add(-halfOpen - skew)) {
			ttl = choose(dropping)
		}
	}
	if r.req.Unwatched {
		ttl = min(ttl, choose(partlyWatched))
	}
	if !r.wake.IsZero() {
		ttl = min(ttl, max(time.Second, r.wake.Sub(r.req.Now).Truncate(time.Second)))
	}
	return ttl
}

// writtenSince reports whether anything that Crossplane watches for the claim has changed since a time.
func (v *view) writtenSince(t time.Time) bool {
	recent := func(o resource.Object) bool { return o.WrittenAt().After(t) }
	for _, o := range v.req.Observed {
		if recent(o) {
			return true
		}
	}
	for _, found := range v.req.Answers {
		if slices.ContainsFunc(found, recent) {
			return true
		}
	}
	return recent(v.req.Claim)
}

// Elapsed implements health.Clock.
func (v *view) Elapsed(start time.Time, d time.Duration) bool {
	end := start.Add(d)
	if !v.req.Now.Before(end) {
		return true
	}
	if v.wake.IsZero() || end.Before(v.wake) {
		v.wake = end
	}
	return false
}
