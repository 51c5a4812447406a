package catalogtest

import (
	"errors"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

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
			if refusal := blame(&check, env.Name, err); refusal != "" {
				check.note("not tried in %s, which takes a sample claim: %s", env.Name, refusal)
			}
			continue
		}
		r.record(g, "type "+t.Name+" in "+env.Name)
		checkExpressions(&check, g, "in "+env.Name+": ")
		if check.Status == Skipped {
			check.Status = Passed
		}
		for _, level := range t.Access {
			// An environment need not grant access at all, so only a fault counts here.
			if g, err := probe.Expand(r.Catalog, t, env, level); err == nil {
				r.record(g, "type "+t.Name+" in "+env.Name)
				checkExpressions(&check, g, "in "+env.Name+": ")
			} else {
				blame(&check, env.Name, err)
			}
		}
	}
	return check
}

// checkExpressions fails a check for each health rule or output that could work in no cluster.
func checkExpressions(check *Check, g *graph.Graph, prefix string) {
	for _, n := range g.Nodes {
		for _, err := range simulate.CheckExpressions(n) {
			check.fail("%s%s: %v", prefix, n.ID, err)
		}
	}
}

// blame fails a check for the catalog's faults in err. If there are none, it returns why the claim was refused.
func blame(check *Check, environment string, err error) (refusal string) {
	problems, ok := errors.AsType[claim.Problems](err)
	if !ok {
		check.fail("in %s: %v", environment, err)
		return ""
	}
	refusal = problems[0].String()
	for _, p := range problems {
		if p.InCatalog {
			check.fail("in %s: %s", environment, p.Message)
			refusal = ""
		}
	}
	return refusal
}
