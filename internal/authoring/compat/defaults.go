package compat

import (
	"errors"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
)

func (c *comparison) workloads(from, to *catalog.Catalog) {
	after := environmentsOf(to)
	for _, env := range from.DescribeEnvironments() {
		if _, kept := after[env.Name]; kept {
			c.leastClaim(claim.Path{"workloads"}, env.Name, from, to, func(c *catalog.Catalog) (*graph.Graph, error) { return probe.Workloads(c, env) })
		}
	}
}

// leastClaim expands one claim with both catalogs. A default and a policy that are each sound may refuse it together.
func (c *comparison) leastClaim(at claim.Path, env string, from, to *catalog.Catalog, expand func(*catalog.Catalog) (*graph.Graph, error)) {
	var last claim.Status
	problems := func(c *catalog.Catalog) claim.Problems {
		g, err := expand(c)
		if breaching, ok := errors.AsType[*graph.BreachError](err); ok {
			g, err = breaching.Graph, breaching.Graph.Refusals(last)
		}
		if g != nil {
			last.Accepted = string(g.Fingerprint)
		}
		ps, _ := errors.AsType[claim.Problems](err)
		return ps
	}
	before := problems(from)
	for _, p := range problems(to) {
		// A policy may refuse the claim in both. A namespace that has moved is reported with its environment.
		if p.Path[0] == "spec" && !slices.ContainsFunc(before, func(old claim.Problem) bool { return slices.Equal(old.Path, p.Path) }) {
			c.add(Breaking, at, "in %s, a claim that takes the defaults is now refused: %s: %s", env, p.Path[len(p.Path)-1], p.Message)
			return
		}
	}
}
