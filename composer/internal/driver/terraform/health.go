package terraform

import (
	"regexp"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// healthOf is the rule for tofu-controller's objects. Ready alone misleads: it
// stays True from the generation before, is True while a plan is pending, turns
// True before the outputs are written, and can be stamped with a generation
// that the controller has not worked on.
func healthOf(o resource.Object) health.Verdict {
	ready := o.Condition("Ready")
	applying := health.Verdict{State: health.Working, Reason: "Applying", Message: "is applying", Since: ready.Time("lastTransitionTime")}
	// A pending plan comes first: Ready is False if the plan adds an output, which the state lacks until it is applied.
	if hasPendingPlan(o) && o.Text("spec", "approvePlan") == "" && activity(o) == "" {
		return health.Verdict{State: health.Pending, Reason: claim.ReasonPlanPending, Message: "has a plan that awaits approval"}
	}
	if ready.Int("observedGeneration") != o.Generation() {
		return health.Verdict{State: health.Working, Reason: applying.Reason, Message: applying.Message}
	}
	seen := o.Int("status", "observedGeneration") == o.Generation()
	switch {
	case ready.Text("reason") == outputsFailed && o.Text("status", "plan", "pending") != "":
		return applying
	case health.IsFalse(ready) || seen && o.Int("status", "reconciliationFailures") > 0 && !health.IsTrue(ready):
		return failureOf(o)
	case !seen || o.Get("spec", "suspend") == true:
		return applying
	case o.Text("status", "plan", "pending") != "" || !health.IsTrue(ready):
		return applying
	case o.Has("spec", "writeOutputsToSecret") && ready.Text("reason") != "TerraformOutputsWritten":
		return applying
	}
	return health.Verdict{}
}

const reasonDrifted = "Drifted"

// failures gives our reason and words for each of tofu-controller's reasons.
var failures = map[string]struct{ reason, message string }{
	"TFExecApplyFailed":    {"ApplyFailed", "failed to apply"},
	"TFExecPlanFailed":     {"PlanFailed", "failed to plan"},
	"DriftDetectionFailed": {"PlanFailed", "failed to plan"},
	"TFExecInitFailed":     {"InitFailed", "failed to initialise"},
	"ArtifactFailed":       {reasonSourceMissing, cannotGetModule},
	"AccessDenied":         {reasonSourceMissing, cannotGetModule},
	outputsFailed:          {"OutputMissing", "cannot write its outputs"},
	"DriftDetected":        {reasonDrifted, "has drifted"},
}

var retryingVerdict = health.Verdict{State: health.Failed, Reason: "Retrying", Message: "failed, and is trying again", Retrying: true}

// afterFailure is the verdict on an object that is on its way from a failed apply to the next.
func afterFailure(o resource.Object) health.Verdict {
	if apply := o.Condition("Apply"); health.IsFalse(apply) {
		return driver.FailedApply(apply.Text("message"))
	}
	return retryingVerdict
}

// failureOf explains an object that has failed at its present generation.
func failureOf(o resource.Object) health.Verdict {
	ready, apply := o.Condition("Ready"), o.Condition("Apply")
	reason, text := ready.Text("reason"), ready.Text("message")
	// A retry after a failed apply finds the unfinished work, or blows the fuse. The apply's error is still the cause.
	retrying := !health.IsFalse(ready) || reason == "DriftDetected" || fuseBlown(o)
	applied := apply.Int("observedGeneration") == o.Generation()
	switch {
	case applied && wasStale(apply):
		return health.Verdict{State: health.Working, Reason: "PlanStale", Message: "applied nothing, as its plan had gone stale, and is planning again"}
	case applied && retrying && health.IsFalse(apply):
		reason, text = "TFExecApplyFailed", apply.Text("message")
	case fuseBlown(o):
		return health.Verdict{State: health.Working, Reason: "Applying", Message: "is applying"}
	case !health.IsFalse(ready):
		return retryingVerdict
	}
	if lock := o.Text("status", "lock", "pending"); lock != "" && health.IsTrue(o.Condition("StateLocked")) {
		return health.Verdict{State: health.Failed, Reason: claim.ReasonStateLocked, Message: "cannot lock its state, which is held as " + lock}
	}
	f, known := failures[reason]
	if !known {
		f.reason, f.message = "RunFailed", "failed to run"
	}
	if f.reason == reasonDrifted {
		return health.Verdict{State: health.Failed, Reason: f.reason, Message: f.message, Cause: planLine.FindString(text)}
	}
	return health.Verdict{State: health.Failed, Reason: f.reason, Message: f.message, Cause: text}
}

var planLine = regexp.MustCompile(`\d+ to add, \d+ to change, \d+ to destroy`)
