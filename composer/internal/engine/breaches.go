package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A claim that breaks a policy is invalid, unless it did so before the policy came and does so no worse now.
// The status is the witness: it has a fingerprint of the last valid claim, and the breaches that were tolerated.

// refusals returns the breaches that make the claim invalid. Where the status has no fingerprint,
// as after a restore, the objects are the witness: a breach is older than its policy if it runs already.
func (r *reconciler) refusals() claim.Problems {
	g, last := r.req.Graph, r.prior
	if g == nil || len(g.Breaches) == 0 {
		return nil
	}
	if last.Accepted == "" {
		runs := map[string]bool{"": true}
		for _, n := range r.nodes {
			runs[n.StableID] = r.runs(n)
			runs[""] = runs[""] && runs[n.StableID]
		}
		for _, b := range g.Breaches {
			if runs[b.Node] && !b.Unseen {
				last.Tolerated = append(slices.Clip(last.Tolerated), b.Tolerated)
			}
		}
	}
	return g.Refusals(last)
}

// runs reports whether a node has been released as it is wanted, whatever its gate says now.
func (r *reconciler) runs(n *node) bool {
	if len(n.Existing) == 0 {
		return n.Kind.IsShared()
	}
	step, stopped := n.driver.Target(r.view, &n.Node)
	return stopped == nil && (step.Revision == n.Head().Revision || step.Failure != nil)
}

// refuse returns the response for an invalid claim. It goes on asking for the objects, if they are the witness.
func (r *reconciler) refuse(problems claim.Problems) Response {
	req := r.req
	req.Graph, req.Invalid = nil, req.Graph.Floor.Attach(problems)
	rsp := r.Advance(req)
	if r.prior.Accepted == "" {
		maps.Copy(rsp.Queries, r.queries)
	}
	return rsp
}

// tolerated returns the breaches for the status. One that is fixed or lessened stays
// as it was until that change has passed, so that a fix which fails can be undone.
func (r *reconciler) tolerated() []claim.Tolerated {
	all := slices.DeleteFunc(slices.Clone(r.prior.Tolerated), func(t claim.Tolerated) bool { return r.req.Graph.Fingerprint == "" || r.hasSettled(t.Node) })
	for _, b := range r.req.Graph.Breaches {
		if !slices.ContainsFunc(all, b.Within) {
			all = append(all, b.Tolerated)
		}
	}
	slices.SortStableFunc(all, func(a, b claim.Tolerated) int {
		return cmp.Or(strings.Compare(a.Policy, b.Policy), strings.Compare(a.Node, b.Node), strings.Compare(a.Field, b.Field))
	})
	return all
}

// hasSettled reports whether nothing is left of a node's earlier releases. The empty id stands for the whole claim.
func (r *reconciler) hasSettled(stableID string) bool {
	if stableID == "" {
		return len(r.removed) == 0 && !slices.ContainsFunc(r.nodes, func(n *node) bool { return !n.Settled })
	}
	if n := r.byStableID[stableID]; n != nil {
		return n.Settled
	}
	return len(r.byNode[stableID]) == 0
}
