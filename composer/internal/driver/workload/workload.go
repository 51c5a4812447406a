// Package workload drives the app, its workers and its CronJobs: canary steps
// and waves, rollbacks, changes of ports, and the handing of replicas to an autoscaler.
package workload

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

var (
	deploymentKind = claim.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment"}
	cronJobKind    = claim.ObjectRef{APIVersion: "batch/v1", Kind: "CronJob"}
	autoscalerKind = claim.ObjectRef{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"}
	serviceKind    = claim.ObjectRef{APIVersion: "v1", Kind: "Service"}
	ingressKind    = claim.ObjectRef{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}
	routeKind      = claim.ObjectRef{APIVersion: "gateway.networking.k8s.io/v1", Kind: "HTTPRoute"}
)

// Driver drives nodes of the kind Workload.
type Driver struct{ driver.Base }

// ObjectKinds implements driver.Driver.
func (Driver) ObjectKinds() []driver.ObjectKind {
	return []driver.ObjectKind{
		{Kind: deploymentKind, Health: deploymentHealth, Serving: hasNewPods, Stopping: hasTerminatingPods, Carry: carryReplicas, Steer: steerReplicas, Sweep: true},
		{Kind: statefulSetKind, Health: statefulSetHealth, Serving: hasNewPods, Check: checkClaimTemplates, Carry: carryReplicas, Steer: steerReplicas},
		{Kind: cronJobKind, Busy: hasActiveRun, Schedules: true, Steer: suspendDraining},
		// An autoscaler without metrics leaves the pods running, and must not stop their release.
		{Kind: autoscalerKind, Health: func(*driver.Object, bool) health.Verdict { return health.Verdict{} }},
		{Kind: routeKind, Health: routeHealth},
	}
}

func hasTerminatingPods(o *driver.Object) bool {
	return o.Live.Int("status", "terminatingReplicas") > 0
}

// Target returns the next canary step or wave, the wanted revision, or the way back from it.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	rev, stop := bind(v, n)
	if stop != nil {
		return driver.Step{}, stop
	}
	if s, underWay := takeOver(v, n, rev); underWay {
		return s, nil
	}
	if n.Rollback {
		return forwardOrBack(v, n, rev)
	}
	return forward(v, n, rev, "")
}

// forward returns the next step towards a revision. lastHealthy is the one to roll back to, if any.
func forward(v driver.View, n *driver.Node, rev *driver.Revision, lastHealthy string) (driver.Step, *driver.Finding) {
	h, gap := planHandover(v, n, rev.ID, rev.Objects)
	if stop := refuseGap(n, gap); stop != nil {
		return driver.Step{}, stop
	}
	if h != nil {
		for i, stage := range rev.Stages {
			rev.Stages[i].Bound = h.without(stage.Bound)
		}
	}
	s := driver.NextStep(v, n, rev, n.StagesDone(rev.ID))
	s.LastHealthy = lastHealthy
	startAtMinimum(v, &s)
	return finish(v, n, s, h), nil
}

// finish adds what a step displaces, and returns it or the step of a handover that must come first.
func finish(v driver.View, n *driver.Node, s driver.Step, h *handover) driver.Step {
	for _, o := range n.Existing {
		if displaces(&s, o) {
			s.Displaces = append(s.Displaces, o)
		}
	}
	if h == nil {
		return s
	}
	return h.before(v, n, s)
}

// displaces reports whether an object that is no part of a step cannot wait for it to pass: the canary of
// a release that is rolled back, or an autoscaler that would fight it, unless a rollback may need that again.
func displaces(s *driver.Step, o *driver.Object) bool {
	switch {
	case slices.ContainsFunc(s.Objects, func(sent *driver.Object) bool { return sent.Key == o.Key }):
		return false
	case driver.Is(autoscalerKind, o.Ref):
		return s.Stage == 0 && (s.LastHealthy == "" || s.Failure != nil)
	}
	return s.Failure != nil && o.Record.Role == graph.Transient
}

// Check implements driver.Driver.
func (Driver) Check(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	return append(checkSchedule(v, n, c), checkTakeover(v, c)...)
}

// Assess implements driver.Driver.
func (Driver) Assess(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	verdict := driver.Worst(v, n, s, nil)
	if verdict.State == health.Healthy && s.StageName == handoverStage {
		return assessHandover(v, s)
	}
	if verdict.State == health.Healthy && s.StageName == takeoverStage {
		return assessTakeover(v, n, s)
	}
	if verdict.State == health.Healthy && isCanary(n, s) {
		return assessVerified(v, n, s)
	}
	if verdict.State == health.Healthy && s.Final() {
		return noteCertificates(s, verdict)
	}
	if verdict.Reason == driver.ReasonDeadlineExceeded {
		verdict.Remedy = "for the pods' own words, " + driver.Command(v, "status", nil)
	}
	return verdict
}
