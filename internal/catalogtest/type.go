package catalogtest

import (
	"errors"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/probe"
)

// catalogFault starts the problems that Expand does not blame on the claim.
const catalogFault = "the catalog cannot expand"

// checkType expands the least claim that uses a type, in each environment that offers it. CUE finds most faults in a
// type only then. An environment may refuse that claim with good reason, which is no fault.
func (r *run) checkType(t catalog.Type) Check {
	check := Check{Subject: "type " + t.Name, Status: Skipped}
	if len(t.Environments) == 0 {
		check.note("no environment offers it")
	}
	for _, env := range r.Catalog.DescribeEnvironments() {
		if !slices.Contains(t.Environments, env.Name) {
			continue
		}
		g, err := probe.Expand(r.Catalog, t, env, "")
		if err != nil {
			blame(&check, env.Name, err)
			continue
		}
		r.record(g, "type "+t.Name+" in "+env.Name)
		if check.Status == Skipped {
			check.Status = Passed
		}
		for _, level := range t.Access {
			// An environment need not grant access at all, so only a fault counts here.
			if g, err := probe.Expand(r.Catalog, t, env, level); err == nil {
				r.record(g, "type "+t.Name+" in "+env.Name)
			} else if strings.Contains(err.Error(), catalogFault) {
				blame(&check, env.Name, err)
			}
		}
	}
	return check
}

func blame(check *Check, environment string, err error) {
	problems, ok := errors.AsType[claim.Problems](err)
	if !ok {
		check.fail("in %s: %v", environment, err)
		return
	}
	if ambiguous := problems[0]; strings.Contains(ambiguous.Message, "matches more than one environment") {
		check.fail("in %s: %s", environment, ambiguous.Message)
		return
	}
	faults := slices.DeleteFunc(slices.Clone(problems), func(p claim.Problem) bool { return !strings.HasPrefix(p.Message, catalogFault) })
	for _, p := range faults {
		check.fail("in %s: %s", environment, p.Message)
	}
	if len(faults) == 0 {
		check.note("not tried in %s, which takes a sample claim: %s", environment, problems[0])
	}
}
