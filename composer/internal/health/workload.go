package health

import (
	"fmt"
	"regexp"

	"github.com/purlin-dev/purlin/composer/resource"
)

// deployment differs from kstatus in telling a shortfall of pods from an
// outage, and in naming why pods cannot be created.
func deployment(o resource.Object) Verdict {
	rolling := Verdict{State: Working, Reason: "RollingOut", Message: "is rolling out"}
	if o.Int("status", "observedGeneration") < o.Generation() {
		return rolling
	}
	want, updated := o.Int("spec", "replicas"), o.Int("status", "updatedReplicas")
	total, available := o.Int("status", "replicas"), o.Int("status", "availableReplicas")
	if updated >= want && total == updated && available >= want {
		return Verdict{}
	}
	rolling.Cause = fmt.Sprintf("%d of %d new pods are available", max(0, available-(total-updated)), want)
	if c := o.Condition("ReplicaFailure"); isTrue(c) {
		// Often a quota, or a ServiceAccount that is a moment late: the deadline decides.
		rolling.Cause = podName.ReplaceAllString(c.Text("message"), "")
	}
	switch {
	case o.Condition("Progressing").Text("reason") == "ProgressDeadlineExceeded":
		return Verdict{State: Failed, Reason: "DeadlineExceeded", Message: "passed its deadline", Cause: rolling.Cause}
	case available < want:
		rolling.State, rolling.Partial = Unavailable, available > 0
		if c := o.Condition("Available"); isFalse(c) && o.Condition("Progressing").Text("reason") == "NewReplicaSetAvailable" {
			rolling.Since = c.Time("lastTransitionTime")
		}
	}
	return rolling
}

// podName differs each time that a controller fails to create a pod.
var podName = regexp.MustCompile(`pods "[^"]*" is `)

// job differs from kstatus, which takes a Job for current as soon as it has started.
func job(o resource.Object) Verdict {
	if isTrue(o.Condition("Complete")) {
		return Verdict{}
	}
	if c := o.Condition("Failed"); isTrue(c) {
		return Verdict{State: Failed, Reason: "JobFailed", Message: "failed (see kubectl logs job/" + o.Ref().Name + ")", Cause: c.Text("message")}
	}
	if !Started(o) {
		return Verdict{State: Working, Reason: "Starting", Message: "has no running pod yet"}
	}
	return Verdict{State: Working, Reason: Running, Message: "is running"}
}

// Running is the reason of a Job that has started and not ended.
const Running = "Running"

// Started reports whether a Job shows a pod that is ready, or that has succeeded.
func Started(job resource.Object) bool {
	status := job.Map("status")
	return status.Int("ready") > 0 || status.Int("succeeded") > 0 || len(status.List("uncountedTerminatedPods", "succeeded")) > 0
}

// route differs from kstatus, which does not see the conditions under each parent.
func route(o resource.Object) Verdict {
	name := o.Ref().String()
	waiting := Verdict{State: Working, Reason: "Starting", Message: "waits for its Gateway to accept " + name}
	parents := o.List("status", "parents")
	if len(parents) == 0 {
		return waiting
	}
	for _, parent := range parents {
		p := resource.Object{"status": map[string]any(parent)}
		for _, t := range []string{"Accepted", "ResolvedRefs"} {
			switch c := p.Condition(t); {
			case c == nil && t == "ResolvedRefs":
			case c.Int("observedGeneration") < o.Generation():
				return waiting
			case !isTrue(c):
				return Verdict{State: Unavailable, Reason: "RouteRefused", Message: waiting.Message, Cause: c.Text("message")}
			}
		}
	}
	return Verdict{}
}
