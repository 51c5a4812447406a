package tofucontroller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	planFile = "tfplan"

	plannedWithChanges = "TerraformPlannedWithChanges"
	plannedNoChanges   = "TerraformPlannedNoChanges"
	applied            = "TerraformAppliedSucceed"
	applyFailed        = "TFExecApplyFailed"
	planFailed         = "TFExecPlanFailed"
)

var errDrift = errors.New("drift detected")

// converge checks for drift, plans, applies and writes the outputs, as far as the spec allows.
func (p *pass) converge(ctx context.Context) error {
	return p.withTofu(ctx, func(tofu *tfexec.Terraform) error {
		if p.checksDrift() {
			err := p.checkDrift(ctx, tofu)
			if err == nil {
				return p.refreshOutputs(ctx, tofu)
			}
			// Without "auto", drift yields no plan to approve.
			if !errors.Is(err, errDrift) || !p.auto() {
				return err
			}
			p.publish(ctx)
		}
		if p.Spec.ApprovePlan == "disable" {
			return nil
		}
		return p.change(ctx, tofu)
	})
}

func (p *pass) change(ctx context.Context, tofu *tfexec.Terraform) error {
	if p.Status.Plan.Pending == "" {
		if err := p.plan(ctx, tofu); err != nil {
			return err
		}
	}
	// What a manual approval lets through is a new plan with the same id, not the plan that was shown.
	if p.approved() && !p.auto() {
		if err := p.plan(ctx, tofu); err != nil || p.Status.Plan.Pending != p.Spec.ApprovePlan {
			return err
		}
	}
	if p.approved() {
		if err := p.apply(ctx, tofu); err != nil {
			return err
		}
	}
	// With a plan still pending these are the old outputs, and writing them turns Ready True all the same.
	if err := p.writeOutputs(ctx, tofu); err != nil {
		return err
	}
	if c := apimeta.FindStatusCondition(p.Status.Conditions, ready); c.Reason == applied {
		p.report(metav1.ConditionTrue, c.Reason, c.Message)
	}
	return nil
}

func (p *pass) destroy(ctx context.Context) error {
	return p.withTofu(ctx, func(tofu *tfexec.Terraform) error {
		if err := p.plan(ctx, tofu); err != nil || p.Status.Plan.Pending == "" {
			return err
		}
		return p.apply(ctx, tofu)
	})
}

// checksDrift reports whether this pass starts with a drift check: when nothing has changed since the last plan.
func (p *pass) checksDrift() bool {
	if p.Spec.DisableDriftDetection {
		return false
	}
	s, revision := p.Status, p.artifact.revision
	return p.Spec.ApprovePlan == "disable" ||
		p.Generation == s.ObservedGeneration && s.Plan.Pending == "" && s.LastAttemptedRevision == revision && s.LastPlannedRevision == revision
}

func (p *pass) checkDrift(ctx context.Context, tofu *tfexec.Terraform) error {
	drifted, err := tofu.Plan(ctx, p.planOptions()...)
	if err != nil {
		return p.failTofu("DriftDetectionFailed", "Plan", err)
	}
	p.unlocked()
	if !drifted {
		p.report(metav1.ConditionTrue, "NoDrift", "No drift: "+p.artifact.revision)
		return nil
	}
	text, err := tofu.ShowPlanFileRaw(ctx, planFile)
	if err != nil {
		return p.fail("DriftDetectionFailed", err)
	}
	p.Status.LastDriftDetectedAt = new(metav1.Now())
	p.report(metav1.ConditionFalse, "DriftDetected", text)
	return errDrift
}

func (p *pass) planOptions() []tfexec.PlanOption {
	options := []tfexec.PlanOption{tfexec.Out(planFile), tfexec.Destroy(p.deleting())}
	for _, target := range p.Spec.Targets {
		options = append(options, tfexec.Target(target))
	}
	return options
}

func (p *pass) plan(ctx context.Context, tofu *tfexec.Terraform) error {
	p.progress(ctx, "Terraform Planning")
	changes, err := tofu.Plan(ctx, p.planOptions()...)
	if err != nil {
		return p.failTofu(planFailed, "Plan", err)
	}
	// With nothing to destroy there is no plan to check or to save.
	if changes || !p.deleting() {
		if err := p.callWebhooks(); err != nil {
			return p.fail("PostPlanningWebhookFailed", err)
		}
		if err := p.savePlan(ctx, tofu); err != nil {
			return p.fail(planFailed, fmt.Errorf("error saving plan secret: %w", err))
		}
	}
	defer p.publish(ctx)

	p.unlocked()
	s, revision := &p.Status, p.artifact.revision
	s.LastPlannedRevision, s.LastPlannedGeneration, s.LastPlanAt = revision, p.Generation, new(metav1.Now())
	if !changes {
		message := "Plan no changes"
		if p.deleting() {
			message = "No objects need to be destroyed"
		}
		s.Plan.Pending = ""
		p.set("Plan", metav1.ConditionFalse, plannedNoChanges, message)
		p.report(metav1.ConditionTrue, plannedNoChanges, message+": "+revision)
		return nil
	}

	s.Plan.Pending = planID(revision)
	message := "Plan generated"
	p.set("Plan", metav1.ConditionTrue, plannedWithChanges, message)
	switch {
	case p.Spec.PlanOnly:
		message += ": This object is in the plan only mode."
	case !p.auto():
		message += fmt.Sprintf(": set approvePlan: %q to approve this plan.", s.Plan.Pending)
	}
	p.report(metav1.ConditionUnknown, plannedWithChanges, message)
	return nil
}

// callWebhooks refuses a payload type that the real controller does not know. It sends none that it does.
func (p *pass) callWebhooks() error {
	for _, hook := range p.Spec.Webhooks {
		switch {
		case hook.Stage != "post-planning" || hook.Enabled != nil && !*hook.Enabled:
		case slices.Contains([]string{"SpecAndPlan", "SpecOnly", "PlanOnly"}, hook.PayloadType):
			return errors.New("the stand-in calls no webhook; set TOFU_CONTROLLER_BIN to use the real controller")
		default:
			return fmt.Errorf("failed to prepare webhook payload: unknown payload type: %s", hook.PayloadType)
		}
	}
	return nil
}

// apply applies the saved plan, which may be from an earlier pass and so from an earlier spec.
func (p *pass) apply(ctx context.Context, tofu *tfexec.Terraform) error {
	p.progress(ctx, "Applying")
	s := &p.Status
	if err := p.loadPlan(ctx, tofu); err != nil {
		s.Plan.Pending, s.LastPlannedRevision = "", ""
		return p.fail(applyFailed, err)
	}
	p.set("Apply", metav1.ConditionUnknown, "Progressing", "Apply started")
	p.publish(ctx)

	if err := tofu.Apply(ctx, tfexec.DirOrPlan(planFile)); err != nil {
		err = p.failTofu(applyFailed, "Apply", err)
		p.set("Apply", metav1.ConditionFalse, "TerraformAppliedFail", err.Error())
		s.Plan.Pending = ""
		return err
	}
	p.unlocked()
	s.Plan.LastApplied, s.Plan.Pending, s.LastAppliedRevision = s.Plan.Pending, "", p.artifact.revision
	p.set("Apply", metav1.ConditionTrue, applied, "Applied successfully")
	p.report(metav1.ConditionUnknown, applied, "Applied successfully: "+p.artifact.revision)
	p.publish(ctx)
	return nil
}
