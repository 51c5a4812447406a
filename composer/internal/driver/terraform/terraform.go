package terraform

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

var terraformKind = claim.ObjectRef{APIVersion: "infra.contrib.fluxcd.io/v1alpha2", Kind: "Terraform"}

// Driver drives nodes of the kind Terraform.
type Driver struct{ driver.Base }

var _ driver.Planner = Driver{}

// ObjectKinds implements driver.Driver.
func (Driver) ObjectKinds() []driver.ObjectKind {
	kinds := []driver.ObjectKind{{
		Kind: terraformKind, Health: func(o *driver.Object, _ bool) health.Verdict { return healthOf(o.Live) },
		Carry: driver.CarryRetry, Steer: steer, Recover: recoverRecord, Sweep: true, Provisioner: controller{},
	}}
	for kind := range pinners {
		kinds = append(kinds, driver.ObjectKind{
			Kind: claim.ObjectRef{APIVersion: graph.SourceAPIVersion, Kind: kind}, Health: sourceHealth,
			Carry: carryPin, Steer: steerPin, Recover: recoverPin, Replay: true,
		})
	}
	return kinds
}

// Target returns the module's source, then its inputs, and then the module.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	pin, stop := selectPin(v, n)
	if stop != nil {
		return driver.Step{}, stop
	}
	widens, widened := keepsOldGrants(v, n), false
	rev, stop := v.Bind(n, withPin(n, pin, func(o *driver.Object) { widened = widens && widen(n.Grants, o, v.Existing(o.Ref)) || widened }))
	if stop != nil {
		return driver.Step{}, stop
	}
	s := driver.NextStep(v, n, rev, n.StagesDone(rev.ID))
	s.Interim, s.LastHealthy, s.Displaces = widened, lastGranted(n, rev.ID), supersededPins(n)
	// A first apply that failed made no outputs. It must be possible to fix its settings.
	if len(n.Outputs) > 0 && len(n.Current.Values) == 0 {
		s.Provisional = []string{graph.FixedImport}
		for name := range n.Fixed {
			if name != graph.FixedType && name != "state" {
				s.Provisional = append(s.Provisional, name)
			}
		}
	}
	return s, nil
}

// Assess adds what tofu-controller reports only in its log, and keeps a failed apply in sight while the next is planned.
func (Driver) Assess(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	worst := driver.Worst(v, n, s, func(o *driver.Object, verdict health.Verdict) health.Verdict {
		switch {
		case o.Record.Key == pinKey && verdict.State == health.Healthy && awaitsUsage(v, n, o):
			return health.Verdict{State: health.Working, Reason: "Releasing", Message: "waits for Crossplane to protect its " + o.Ref.String()}
		case !driver.Is(terraformKind, o.Ref):
		case verdict.State == health.Working && failedLast(v.Existing(o.Ref)):
			return afterFailure(o.Live)
		case verdict.State == health.Working && !s.Passed:
			account := claim.ObjectRef{APIVersion: "v1", Kind: "ServiceAccount", Name: o.Live.Text("spec", "serviceAccountName")}
			if found, answered := v.Get(account); answered && found == nil {
				return health.Verdict{State: health.Failed, Reason: "RunnerMissing", Message: "cannot run, as this namespace has no " + account.String() + "; ask the platform team for it"}
			}
		case verdict.Reason == claim.ReasonStateLocked:
			verdict.Remedy = "if nobody is running Terraform on it by hand, " + driver.Command(v, "retry", n)
		}
		return verdict
	})
	if main := driver.MainOf(s.Objects); worst.Reason == driver.ReasonDeadlineExceeded && main != nil && activity(main.Live) != "" {
		worst.Remedy = "if the pod " + main.Ref.Name + "-tf-runner is gone, " + driver.Command(v, "retry", n)
	}
	return worst
}

func failedLast(o *driver.Object) bool {
	last := lastApply(o)
	return last != nil && last.Failed
}

// Check keeps a module away from state and outputs that are not known to be its own.
func (Driver) Check(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	main := driver.MainOf(c.Step.Objects)
	if main == nil {
		return nil
	}
	was := v.Existing(main.Ref)
	if was == nil {
		findings := append(checkMissingState(v, n), checkExistingState(v, n)...)
		if len(findings) > 0 || len(c.Settings) > 0 {
			findings = append(findings, checkSoleManager(v, n, main)...)
		}
		return append(findings, checkOutputsSecret(v, n, main)...)
	}
	findings := append(checkStandingReason(n, c, was), checkImports(v, c.Plan)...)
	if len(c.Settings) > 0 || was.Record.Protection != nil && was.Record.Protection.ApprovalReason != "" {
		findings = append(findings, checkSoleManager(v, n, main)...)
	}
	return findings
}

// checkOutputsSecret finds a Secret that tofu-controller would overwrite with a new object's outputs.
func checkOutputsSecret(v driver.View, n *driver.Node, main *driver.Object) []driver.Finding {
	for _, out := range n.Outputs { // All are in one Secret.
		return driver.CheckName(v, driver.Secret(out.Secret.Name), func(s resource.Object) bool { return wrote(v, main.Ref, s) })
	}
	return nil
}
