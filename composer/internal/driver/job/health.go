package job

import (
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// reasonRunning is a Job that has started and not ended.
const reasonRunning = "Running"

// jobHealth differs from kstatus, which takes a Job for current as soon as it has started.
func jobHealth(o *driver.Object, _ bool) health.Verdict {
	if health.IsTrue(o.Live.Condition("Complete")) || succeededBefore(o.Live) {
		return health.Verdict{}
	}
	if c := o.Live.Condition("Failed"); health.IsTrue(c) {
		return health.Verdict{State: health.Failed, Reason: "JobFailed", Message: "failed (see kubectl logs job/" + o.Ref.Name + ")", Cause: c.Text("message")}
	}
	if !started(o.Live) {
		// A Job also looks like this for some seconds after its pod has exited.
		return health.Verdict{State: health.Working, Reason: "Starting", Message: "has no running pod"}
	}
	return health.Verdict{State: health.Working, Reason: reasonRunning, Message: "is running"}
}

// started reports whether a Job shows a pod that is ready, or that has succeeded.
func started(job resource.Object) bool {
	status := job.Map("status")
	return status.Int("ready") > 0 || status.Int("succeeded") > 0 || len(status.List("uncountedTerminatedPods", "succeeded")) > 0
}

// atWork reports whether removing a Job would cut it short.
func atWork(o *driver.Object) bool {
	return !o.Live.Terminating() && jobHealth(o, false).State == health.Working && (started(o.Live) || initializing(o.Live))
}

// initializing reports whether a Job's pod may be at work although it is not ready. A Job's
// status does not tell an init container that runs from one that cannot pull its image.
func initializing(job resource.Object) bool {
	return job.Int("status", "active") > 0 && len(job.List("spec", "template", "spec", "initContainers")) > 0
}
