package terraform

import (
	"errors"
	"strconv"
	"time"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// Plan reads the pending plan, from the Secrets in which tofu-controller stores it.
func (Driver) Plan(v driver.View, n *driver.Node, s driver.Step) *change.Plan {
	main := v.Existing(driver.MainOf(s.Objects).Ref)
	plan := &change.Plan{PlanID: idOf(main.Live), NotBefore: notBefore(main, s.Passed)}
	if apply := main.Live.Condition("Apply"); health.IsFalse(apply) && (!wasStale(apply) || followsApply(main.Live)) {
		plan.LastError, plan.LastStale = apply.Text("message"), wasStale(apply)
	}
	store := &planStore{view: v, whole: tfplan.SecretName(main.Live)}
	var err error
	if plan.Content, err = tfplan.Pending(main.Live, store.get, maxUnzipped); err != nil {
		plan.Risks = []string{"cannot be read (" + err.Error() + ")"}
	} else {
		plan.Risks = append(risksOf(plan.Content, n.Stateless), riskOfEmptyState(plan.Content, main)...)
	}
	plan.Digest = digest.Of(digestDigits, append(store.read, plan.Source, plan.Time)...)
	return plan
}

const digestDigits = 32

// hasPendingPlan reports whether a plan was made for the present spec, and not applied.
func hasPendingPlan(o resource.Object) bool {
	return o.Int("status", "lastPlannedGeneration") == o.Generation() && o.Text("status", "plan", "pending") != ""
}

// followsApply reports whether nothing but the return to rest has changed an object since its last apply.
func followsApply(o resource.Object) bool {
	return o.Condition("Apply").Int("observedGeneration") >= o.Generation()-1
}

// idOf identifies the pending plan. Its name alone would not: that depends only on the source.
func idOf(o resource.Object) change.PlanID {
	return change.PlanID{
		Name: o.Text("status", "plan", "pending"), Source: o.Text("status", "lastPlannedRevision"),
		Generation: o.Int("status", "lastPlannedGeneration"), Time: o.Text("status", "lastPlanAt"),
	}
}

// lastApply returns the apply that no empty plan has followed yet, or nil.
func lastApply(o *driver.Object) *driver.Apply {
	if o == nil || o.Record.Protection == nil {
		return nil
	}
	return o.Record.Protection.LastApply
}

// notBefore spaces applies as the controller would by itself. The end of each makes it plan
// at once, so one that fails, or a module whose plans are never empty, would run without a pause.
func notBefore(o *driver.Object, passed bool) time.Time {
	last := lastApply(o)
	if last == nil || last.Source != idOf(o.Live).Source {
		return time.Time{}
	}
	field := "retryInterval"
	if passed && !last.Failed {
		field = "interval"
	}
	pause, _ := time.ParseDuration(o.Live.Text("spec", field)) // The controller could not have planned with a bad one.
	return o.Live.Condition("Apply").Time("lastTransitionTime").Add(pause)
}

// mostParts is how many Secrets of a split plan are read. Each has up to 1 MiB, and all come in one request.
const mostParts = 8

var (
	errUnanswered = errors.New("the query has not been answered yet")
	errTooLarge   = errors.New("it has more than " + strconv.Itoa(mostParts) + " parts")
)

// A planStore fetches the Secrets of one plan.
type planStore struct {
	view  driver.View
	whole string
	parts int
	// read holds the UID and the data of each. Only those who can read the plan can see the UID.
	read []string
}

func (s *planStore) get(name string) (resource.Object, error) {
	secret, answered := s.view.Get(driver.Secret(name))
	switch {
	case !answered:
		return nil, errUnanswered
	case secret != nil:
		if s.read = append(s.read, secret.UID(), secret.Text("data", "tfplan")); name != s.whole {
			s.parts++
		}
		if s.parts > mostParts {
			return nil, errTooLarge
		}
	case name == s.whole:
		// Crossplane calls only a few times in a reconcile, so the parts cannot be asked for one by one.
		for i := range mostParts + 1 {
			s.view.Get(driver.Secret(name + "-" + strconv.Itoa(i)))
		}
	}
	return secret, nil
}
