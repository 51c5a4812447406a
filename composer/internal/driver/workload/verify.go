package workload

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

const (
	reasonVerifying          = "Verifying"
	reasonVerificationFailed = "VerificationFailed"
)

// Standing implements driver.Participant.
func (Driver) Standing(v driver.View, n *driver.Node) driver.Standing {
	head := n.Head()
	rev, stop := bind(v, n)
	switch {
	case stop != nil && head.Failure != nil:
		return driver.Standing{Attempt: head.Failure.Attempt} // An output that goes missing is no reason to try again.
	case stop != nil:
		return driver.Standing{}
	}
	s := driver.Step{Objects: rev.Objects, Wanted: rev, Revision: rev.ID, Serial: n.SerialFor(rev.ID)}
	standing := driver.Standing{Attempt: attemptAt(v, n, rev), Release: driver.SubjectOf(n, s)}
	if done := n.StagesDone(rev.ID); head.Serial == s.Serial && done < len(rev.Stages) {
		stage := rev.Stages[done]
		s.Objects, s.Stage, s.StageName, s.Pause = stage.Bound, done+1, stage.Name, stage.Pause
	}
	a := v.Assess(n, s)
	if standing.Passed = a.Passed; a.State == health.Failed && !a.Passed {
		standing.Failure = v.Explain(s, a.Verdict)
	}
	if isCanary(n, s) && (a.State == health.Healthy || a.Reason == reasonVerifying || a.Reason == reasonVerificationFailed) {
		standing.Canary = &s
	}
	standing.Propagating = func() bool {
		return slices.ContainsFunc(s.Objects, func(o *driver.Object) bool {
			return o.Live.Get("spec", "template") != nil && !v.Elapsed(o.Live.StatusWrittenAt(), propagation)
		})
	}
	return standing
}

func isCanary(n *driver.Node, s driver.Step) bool {
	return s.Stage > 0 && s.Stage <= len(n.Stages) && s.StageName != handoverStage && n.Stages[s.Stage-1].Canary
}

// assessVerified keeps a canary step from ending until each job that verifies it has succeeded.
func assessVerified(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	var worst health.Verdict
	for _, id := range n.CanaryVerifiers {
		run := health.Verdict{State: health.Working}
		if verdict := v.Node(id).Standing.Verdict; verdict != nil {
			run = verdict(driver.SubjectOf(n, s))
		}
		switch {
		case run.State == health.Failed:
			return health.Verdict{State: health.Failed, Reason: reasonVerificationFailed, Message: "did not pass " + id, Cause: "it " + run.Message, Remedy: run.Remedy}
		case run.State != health.Healthy && worst.State == health.Healthy:
			worst = health.Verdict{State: health.Working, Reason: reasonVerifying, Message: "waits for " + id}
		}
	}
	return worst
}

// verifiersOf returns the nodes that verify the finished release of a workload, or of any that it rolls back with.
func verifiersOf(v driver.View, n *driver.Node) []*driver.Node {
	return slices.DeleteFunc(v.Nodes(), func(job *driver.Node) bool {
		return !slices.ContainsFunc(job.Verifies, func(id string) bool { return id == n.ID || n.Joint && v.Node(id).Joint })
	})
}
