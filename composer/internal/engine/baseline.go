package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A change to an object whose status names no generation is sent with a baseline in
// its record. The object is not healthy until its status has moved on from that, the
// change is undone, or a person has confirmed it.

const (
	reasonNotShown = "ChangeNotShown"
	// showPatience is how long an operator gets to show a change before a person is asked, and
	// restPatience how long a status that has moved gets to come to rest.
	showPatience = 2 * time.Minute
	restPatience = 10 * time.Minute
)

// sinceBaseline withholds the verdict Healthy while it may be about the spec before.
func (v *view) sinceBaseline(o *driver.Object, verdict health.Verdict) health.Verdict {
	was := v.existing[o.Key]
	if was == nil || was.Record.Baseline == nil || verdict.State != health.Healthy || was.Record.Baseline.Shows(was.Live, v) {
		return verdict
	}
	patience := showPatience
	if was.Record.Baseline.Moved(was.Live) {
		patience = restPatience
	}
	if !v.Elapsed(was.Live.AppliedAt(), patience) {
		return health.Verdict{State: health.Working, Reason: "Starting", Message: "waits for the status of " + o.Ref.String() + " to show its change"}
	}
	return health.Verdict{
		State: health.Pending, Reason: reasonNotShown,
		Message: "has changed its " + o.Ref.String() + ", whose status does not show that; check that its operator runs, and if it reports no such change, see that it took effect",
	}
}

// trackBaselines gives the objects that a step sends their baselines, and offers the token that confirms a change.
func (r *reconciler) trackBaselines(n *node, c *candidate) {
	confirmed := false
	if c.assessment.Reason == reasonNotShown {
		token := digest.Of(tokenDigits, "confirm", r.req.Claim.UID(), c.assessment.Release)
		if confirmed = r.approves(token); !confirmed {
			c.token = token
		}
	}
	for _, o := range c.Step.Objects {
		was := r.existing[o.Key]
		if was == nil {
			continue
		}
		if b := was.Record.Baseline; b != nil && !c.Passed && !confirmed && !r.outgrown(b, was) {
			o.Record.Baseline = b
		}
		if was.Manifest != o.Manifest && r.goesByBaseline(o, was) {
			o.Record.Baseline = nextBaseline(n, o, was)
		}
	}
}

// outgrown reports whether a baseline has served: the status shows the change, or that the operator is at work on it.
func (v *view) outgrown(b *health.Baseline, was *driver.Object) bool {
	return b.Shows(was.Live, v) || b.Moved(was.Live) && v.ruleHealth(was, false).State != health.Healthy
}

// goesByBaseline leaves out the kinds whose controllers are known.
func (v *view) goesByBaseline(o, was *driver.Object) bool {
	k := v.kinds.of(o)
	return !builtin(o.Ref) && k.Health == nil && k.Assess == nil && health.NeedsBaseline(was.Live, o.Rule)
}

// nextBaseline returns the baseline for a new manifest, where o has the one that is still open, if any.
func nextBaseline(n *node, o, was *driver.Object) *health.Baseline {
	var unreported []string
	if i := slices.IndexFunc(n.Objects, func(wanted graph.Object) bool { return wanted.Key == o.Record.Key }); i >= 0 {
		unreported = n.Objects[i].Unreported
	}
	open, from, to := o.Record.Baseline, specDigest(was, unreported), specDigest(o, unreported)
	switch {
	case from == to:
		return open
	case open == nil || open.Moved(was.Live):
		return &health.Baseline{Spec: from, Generation: was.Live.Generation(), Status: health.StatusDigest(was.Live)}
	case open.Spec == to:
		return nil // It is again what its status is about.
	}
	return &health.Baseline{Spec: open.Spec, Generation: open.Generation, Status: health.StatusDigest(was.Live)}
}

// specDigest identifies the part of a manifest whose change the status should show.
func specDigest(o *driver.Object, unreported []string) string {
	m := o.Decode()
	delete(m, "metadata")
	for _, path := range unreported {
		prune(m, strings.Split(path, "."))
	}
	return digest.Of(driver.DigestDigits, string(ref.Marshal(m)))
}

// prune removes the field at a path, and the maps on the way that are then empty.
func prune(m map[string]any, path []string) {
	inner, isMap := m[path[0]].(map[string]any)
	if len(path) > 1 && isMap {
		prune(inner, path[1:])
	}
	if len(path) == 1 || isMap && len(inner) == 0 {
		delete(m, path[0])
	}
}
