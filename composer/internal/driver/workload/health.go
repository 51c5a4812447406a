package workload

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// deploymentHealth differs from kstatus in telling a shortfall of pods from an
// outage, and in naming why pods cannot be created.
func deploymentHealth(d *driver.Object, passed bool) health.Verdict {
	o := d.Live
	rolling := health.Verdict{State: health.Working, Reason: "RollingOut", Message: "is rolling out"}
	if o.Int("status", "observedGeneration") < o.Generation() {
		return rolling
	}
	want, updated := o.Int("spec", "replicas"), o.Int("status", "updatedReplicas")
	total, available := o.Int("status", "replicas"), o.Int("status", "availableReplicas")
	if updated >= want && total == updated && available >= want {
		return health.Verdict{}
	}
	rolling.Cause = fmt.Sprintf("%d of %d new pods are available", max(0, available-(total-updated)), want)
	if c := o.Condition("ReplicaFailure"); health.IsTrue(c) {
		// Often a quota, or a ServiceAccount that is a moment late: the deadline decides.
		rolling.Cause = podName.ReplaceAllString(c.Text("message"), "")
	}
	progress := o.Condition("Progressing").Text("reason")
	if progress == "ProgressDeadlineExceeded" {
		return health.Verdict{State: health.Failed, Reason: driver.ReasonDeadlineExceeded, Message: "passed its deadline", Cause: rolling.Cause}
	}
	if available >= want {
		return rolling
	}
	if c := o.Condition("Available"); health.IsFalse(c) && progress == "NewReplicaSetAvailable" {
		rolling.Since = c.Time("lastTransitionTime")
	}
	switch {
	case !passed:
		rolling.State = health.Unavailable
	case available == 0 || !d.Autoscaled: // Otherwise it is only scaling up.
		return health.Verdict{
			State: health.Unavailable, Reason: "Unavailable", Message: "is short of pods", Cause: strings.Replace(rolling.Cause, " new ", " ", 1), Since: rolling.Since,
		}
	}
	return rolling
}

// hasNewPods reports whether a Deployment has a pod of its present template that is ready.
// It counts those of all templates together, so an old pod that is down can hide a new one that is up.
func hasNewPods(d *driver.Object) bool {
	status := d.Live.Map("status")
	ready := max(status.Int("readyReplicas"), status.Int("availableReplicas"))
	return ready > status.Int("replicas")-status.Int("updatedReplicas") && status.Int("observedGeneration") >= d.Live.Generation()
}

// podName differs each time that a controller fails to create a pod.
var podName = regexp.MustCompile(`pods "[^"]*" is `)

// routeHealth differs from kstatus, which does not see the conditions under each parent.
func routeHealth(route *driver.Object, _ bool) health.Verdict {
	waiting := health.Verdict{State: health.Working, Reason: "Starting", Message: "waits for its Gateway to accept " + route.Ref.String()}
	parents := route.Live.List("status", "parents")
	if len(parents) == 0 {
		return waiting
	}
	for _, parent := range parents {
		p := resource.Object{"status": map[string]any(parent)}
		for _, t := range []string{"Accepted", "ResolvedRefs"} {
			switch c := p.Condition(t); {
			case c == nil && t == "ResolvedRefs":
			case c.Int("observedGeneration") < route.Live.Generation():
				return waiting
			case !health.IsTrue(c):
				return health.Verdict{State: health.Unavailable, Reason: "RouteRefused", Message: waiting.Message, Cause: c.Text("message")}
			}
		}
	}
	return health.Verdict{}
}
