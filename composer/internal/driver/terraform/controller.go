package terraform

import (
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The reasons and messages of tofu-controller that tell how far a run has come.
const (
	applySucceeded   = "TerraformAppliedSucceed"
	outputsFailed    = "OutputsWritingFailed"
	messageInit      = "Initializing"
	messagePlanning  = "Terraform Planning"
	messageApplying  = "Applying"
	messageStalePlan = "Saved plan is stale"
)

// steer tells tofu-controller what it may apply and destroy.
//
// At rest it may apply nothing, and each interval makes a plan, so drift shows as a pending one.
func steer(r *driver.Record, m resource.Object) {
	p := r.Protection
	if p == nil {
		return
	}
	// A destroy starts with a plan, so a module that cannot be planned would stay for good, over an empty state.
	m.Set(p.Delete && !p.Unapplied, "spec", "destroyResourcesOnDeletion")
	if !observes(m) {
		disarm(m) // A manifest that was rebuilt from the live object may be armed.
		m.Set(true, "spec", "disableDriftDetection")
		m.Set("json", "spec", "storeReadablePlan")
		if p.Approval != nil {
			arm(m, p.Approval)
		}
	}
	if r.Retry != "" {
		// Only a change to the spec replaces a pending plan.
		m.Set(r.Retry, "spec", "runnerPodTemplate", "metadata", "annotations", claim.AnnotationRetry)
	}
	// The controller breaks only the lock of this id, which no later run has.
	if _, lock, ok := strings.Cut(r.Retry, claim.RetryUnlocks); ok && lock != "" {
		m.Set("yes", "spec", "tfstate", "forceUnlock")
		m.Set(lock, "spec", "tfstate", "lockIdentifier")
	}
}

// mayApply reports whether a Terraform object has been told to apply a plan.
func mayApply(o resource.Object) bool { return o.Text("spec", "approvePlan") != "" && !observes(o) }

// activity returns what the controller says that its runner is doing, or "".
func activity(o resource.Object) string {
	ready := o.Condition("Ready")
	if doing := ready.Text("message"); ready.Text("status") == "Unknown" && slices.Contains([]string{messageInit, messagePlanning, messageApplying}, doing) {
		return doing
	}
	return ""
}

// observes reports whether a Terraform object only reports drift.
func observes(o resource.Object) bool { return o.Text("spec", "approvePlan") == "disable" }

// recoverRecord applies nothing unasked, since it is not known what was approved.
func recoverRecord(guess *driver.Record, live resource.Object) {
	guess.Protection = &driver.Protection{
		Delete: live.Get("spec", "destroyResourcesOnDeletion") == true, Manual: true, ApprovalReason: "its record was unreadable",
	}
}

// controller is tofu-controller.
type controller struct{}

// State implements driver.Provisioner.
func (controller) State(manifest resource.Object) string { return stateOf(manifest) }

// Unspent implements driver.Provisioner.
//
// A run that began just before the approval arrived has no fuse, and the plan that
// it stores would be applied next. So any sign of planning spends the approval.
func (controller) Unspent(a *driver.Approval, live resource.Object) bool {
	if live.Terminating() {
		return false
	}
	if live.Text("status", "plan", "pending") == "" {
		// The outputs come next, and dependants need not wait for another plan if they come under this generation.
		ready := live.Condition("Ready")
		return ready.Text("status") == "Unknown" && ready.Text("reason") == applySucceeded
	}
	return idOf(live) == a.PlanID && activity(live) != messagePlanning && healthOf(live).State != health.Failed
}

// Outcome implements driver.Provisioner.
func (controller) Outcome(a *driver.Approval, live resource.Object) *driver.Apply {
	apply := live.Condition("Apply")
	if apply.Int("observedGeneration") <= a.Generation || wasStale(apply) {
		return nil
	}
	return &driver.Apply{Source: a.Source, Failed: health.IsFalse(apply)}
}

// HasApplied implements driver.Provisioner.
func (controller) HasApplied(live resource.Object) bool {
	return live.Condition("Apply") != nil || activity(live) == messageApplying
}

// wasStale reports whether an Apply condition is about a plan that Terraform refused, since its state had changed.
func wasStale(apply resource.Object) bool {
	return health.IsFalse(apply) && strings.Contains(apply.Text("message"), messageStalePlan)
}

// longestRun is when a run is taken for lost. The controller itself would wait for ever.
const longestRun = 2 * time.Hour

// Running implements driver.Provisioner. The runner's pod goes with the object,
// and would leave the state locked, or without what it had just made.
func (controller) Running(live resource.Object, clock health.Clock) bool {
	return mayApply(live) || activity(live) != "" && !clock.Elapsed(live.Condition("Ready").Time("lastTransitionTime"), longestRun)
}

// DestroyError implements driver.Provisioner. Which outputs are sensitive went with the node, so all count.
func (controller) DestroyError(v driver.View, o *driver.Object) (text string, sensitive []string) {
	ready := o.Live.Condition("Ready")
	if !health.IsFalse(ready) || ready.Int("observedGeneration") != o.Live.Generation() {
		return "", nil
	}
	if name := o.Live.Text("spec", "writeOutputsToSecret", "name"); name != "" {
		outputs, _ := v.Get(driver.Secret(name))
		for key := range outputs.Map("data") {
			if value, _ := outputs.SecretValue(key); !strings.HasSuffix(key, driver.TypeSuffix) {
				sensitive = append(sensitive, value)
			}
		}
	}
	return ready.Text("message"), sensitive
}
