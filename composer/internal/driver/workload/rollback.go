package workload

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// forwardOrBack targets the wanted revision until it fails, and from then on
// the last healthy one. The failure is stored on the objects, so only a change
// to the node or a retry ends the rollback.
func forwardOrBack(v driver.View, n *driver.Node, rev *driver.Revision) (driver.Step, *driver.Finding) {
	failure := &driver.Failure{Attempt: attemptAt(v, n, rev), Shared: sharedAttempt(v, n)}
	if head := n.Head(); head.Failure != nil && head.Failure.Attempt == failure.Attempt && head.Failure.Shared == failure.Shared {
		return back(v, n, head.Revision, head.Serial, head.Failure), nil
	}
	s, stop := forward(v, n, rev, lastHealthy(v, n, n.SerialFor(rev.ID)))
	if stop != nil || s.LastHealthy == "" || s.LastHealthy == s.Revision {
		return s, stop
	}
	a := v.Assess(n, s)
	switch {
	case a.State == health.Failed && !a.Passed:
		failure.Cause = v.Explain(s, a.Verdict)
	case !n.SharesRelease || a.Passed && confirmed(v, n):
		return s, nil
	default:
		failure.Node, failure.Cause = failureElsewhere(v, n, failure.Shared)
		if failure.Node == "" || a.Passed && !dependantsAreBack(v, n, failure.Shared) {
			return revocable(n, s, a.Passed), nil
		}
	}
	return back(v, n, s.LastHealthy, s.Serial+1, failure), nil
}

// revocable returns a step that keeps its way back. That needs no canary.
func revocable(n *driver.Node, s driver.Step, passed bool) driver.Step {
	s.Revocable = true
	for _, o := range n.Existing {
		if passed && o.Record.Role == graph.Transient {
			s.Displaces = append(s.Displaces, o)
		}
	}
	return s
}

// attemptAt identifies one try at releasing a revision.
func attemptAt(v driver.View, n *driver.Node, rev *driver.Revision) string {
	return digest.Of(driver.DigestDigits, rev.ID, v.RetryToken(n))
}

// lastHealthy returns the last revision that was healthy before the release with this serial.
func lastHealthy(v driver.View, n *driver.Node, serial int) string {
	head := n.Head()
	// In a shared release, a node's own pass is not enough. A run is nothing to go back to.
	if head.Serial == serial || head.Stage != 0 || head.Failure != nil || n.SharesRelease && head.LastHealthy != "" || head.Run != "" {
		return head.LastHealthy
	}
	current := slices.DeleteFunc(slices.Clone(n.Existing), func(o *driver.Object) bool { return o.Record.Compare(&head) != 0 })
	unhealthy := func(o *driver.Object) bool { return v.Health(o, false).State != health.Healthy }
	if n.Prior.Passed == driver.ReleaseOf(head.Revision, head.Serial, current) ||
		head.LastHealthy == "" && driver.MainOf(current) != nil && !slices.ContainsFunc(current, unhealthy) {
		return head.Revision
	}
	return head.LastHealthy
}

// back returns the node's objects as they were in a healthy revision.
func back(v driver.View, n *driver.Node, revision string, serial int, f *driver.Failure) driver.Step {
	s := driver.Step{Revision: revision, Serial: serial, LastHealthy: revision, Failure: f}
	for _, o := range n.Existing {
		if manifest := o.ManifestAt(revision); manifest != "" {
			old := o.Again(manifest)
			old.Autoscaled = (driver.Is(deploymentKind, o.Ref) || driver.Is(statefulSetKind, o.Ref)) && old.Decode().Get("spec", "replicas") == nil
			s.Objects = append(s.Objects, old)
		}
	}
	h, _ := planHandover(v, n, revision, s.Objects) // A gap is better than staying on what has failed.
	return finish(v, n, s, h)
}
