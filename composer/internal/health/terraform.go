package health

import (
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// terraform is the rule for tofu-controller's objects. Ready alone misleads: it
// stays True from the generation before, is True while a plan is pending, turns
// True before the outputs are written, and can be stamped with a generation
// that the controller has not worked on.
func terraform(o resource.Object) Verdict {
	ready := o.Condition("Ready")
	applying := Verdict{State: Working, Reason: "Applying", Message: "is applying", Since: ready.Time("lastTransitionTime")}
	if ready.Int("observedGeneration") != o.Generation() {
		return Verdict{State: Working, Reason: applying.Reason, Message: applying.Message}
	}
	seen := o.Int("status", "observedGeneration") == o.Generation()
	switch {
	case isFalse(ready) || seen && o.Int("status", "reconciliationFailures") > 0 && !isTrue(ready):
		return TerraformFailure(o)
	case !seen || o.Get("spec", "suspend") == true:
		return applying
	case PendingPlan(o) != "" && o.Text("spec", "approvePlan") == "":
		return Verdict{State: Pending, Reason: claim.ReasonPlanPending, Message: "has a plan that awaits approval"}
	case o.Text("status", "plan", "pending") != "" || !isTrue(ready):
		return applying
	case o.Get("spec", "writeOutputsToSecret") != nil && ready.Text("reason") != "TerraformOutputsWritten":
		return applying
	}
	return Verdict{}
}

// PendingPlan returns the id of the plan that was made for the present spec, if any.
func PendingPlan(o resource.Object) string {
	if o.Int("status", "lastPlannedGeneration") != o.Generation() {
		return ""
	}
	return o.Text("status", "plan", "pending")
}

// failures gives our reason and words for each of tofu-controller's reasons.
var failures = map[string]struct{ reason, message string }{
	"TFExecApplyFailed":    {"ApplyFailed", "failed to apply"},
	"TFExecPlanFailed":     {"PlanFailed", "failed to plan"},
	"DriftDetectionFailed": {"PlanFailed", "failed to plan"},
	"TFExecInitFailed":     {"InitFailed", "failed to initialise"},
	"ArtifactFailed":       {"SourceMissing", "cannot get its module"},
	"AccessDenied":         {"SourceMissing", "cannot get its module"},
	"OutputsWritingFailed": {"OutputMissing", "cannot write its outputs"},
	"DriftDetected":        {"Drifted", "has drifted"},
}

// TerraformFailure explains an object that has failed at its present generation.
func TerraformFailure(o resource.Object) Verdict {
	ready, apply := o.Condition("Ready"), o.Condition("Apply")
	reason, text := ready.Text("reason"), ready.Text("message")
	// A retry after a failed apply starts with a drift check, which finds the
	// unfinished work. The apply's error is still the cause.
	retrying := !isFalse(ready) || reason == "DriftDetected"
	if retrying && isFalse(apply) && apply.Int("observedGeneration") == o.Generation() {
		reason, text = "TFExecApplyFailed", apply.Text("message")
	} else if !isFalse(ready) {
		return Verdict{State: Failed, Reason: "Retrying", Message: "failed, and is trying again", Retrying: true}
	}
	if lock := o.Text("status", "lock", "pending"); lock != "" && isTrue(o.Condition("StateLocked")) {
		return Verdict{State: Failed, Reason: "StateLocked", Message: "cannot lock its state, which is held as " + lock + "; if no run is under way, force-unlock it"}
	}
	f, known := failures[reason]
	if !known {
		f.reason, f.message = "RunFailed", "failed to run"
	}
	if f.reason == "Drifted" {
		return Verdict{State: Failed, Reason: f.reason, Message: f.message, Cause: planLine.FindString(text)}
	}
	return Verdict{State: Failed, Reason: f.reason, Message: f.message, Cause: text}
}

var (
	planLine = regexp.MustCompile(`\d+ to add, \d+ to change, \d+ to destroy`)
	// noise differs from one try to the next, or says nothing.
	noise = regexp.MustCompile(`(?i)\b(request ?id|host ?id): \S+ ?|rpc error: code = \w+ desc = |https response error `)
	// context is the lines of a diagnostic that quote the module and its values.
	context = regexp.MustCompile(`^(  |\t|\s*[│├╷╵])`)
)

// ErrorLine cuts a controller's text down to one line: of Terraform's output,
// the first error and the start of its explanation.
func ErrorLine(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\n│ ", "\n"), "\n")
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "Error: ") }); i >= 0 {
		text = strings.TrimPrefix(lines[i], "Error: ")
		var detail []string
		for _, l := range lines[i+1:] {
			if strings.HasPrefix(l, "Error: ") || strings.HasPrefix(l, "Warning: ") || l == "" && len(detail) > 0 {
				break
			}
			if l != "" && !context.MatchString(l) {
				detail = append(detail, l)
			}
		}
		if len(detail) > 0 {
			text += ": " + strings.Join(detail, " ")
		}
	}
	return strings.Join(strings.Fields(noise.ReplaceAllString(text, "")), " ")
}
