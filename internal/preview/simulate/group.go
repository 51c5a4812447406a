package simulate

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// A Pair is the two versions of a claim. A side that lacks it is nil.
type Pair struct {
	Namespace, Name string
	Before, After   *claimfile.Claim
	// Alone keeps the claim out of every other's group.
	Alone bool
}

// Groups puts together the claims that can affect each other. The cost of a
// simulated namespace grows faster than its size, so the rest are kept apart.
func Groups(pairs []*Pair) [][]*Pair {
	// Each pair leads to an earlier one of its group, and the first to itself.
	leads := make([]int, len(pairs))
	first := func(i int) int {
		for leads[i] != i {
			i = leads[i]
		}
		return i
	}
	holders := map[[2]string]int{}
	for i, p := range pairs {
		if leads[i] = i; p.Alone {
			continue
		}
		for _, tie := range slices.Concat(ties(p.Before), ties(p.After), []string{claim.Kind + " " + p.Name}) {
			key := [2]string{p.Namespace, tie}
			if other, held := holders[key]; held {
				a, b := first(other), first(i)
				leads[max(a, b)] = min(a, b)
			} else {
				holders[key] = i
			}
		}
	}
	groups := make([][]*Pair, len(pairs))
	for i, p := range pairs {
		groups[first(i)] = append(groups[first(i)], p)
	}
	return slices.DeleteFunc(groups, func(group []*Pair) bool { return len(group) == 0 })
}

// ties names what a claim makes or shares in its namespace.
func ties(c *claimfile.Claim) []string {
	if c == nil || c.Graph == nil {
		return nil
	}
	var all []string
	for object := range c.Names() {
		all = append(all, object.String())
	}
	for _, n := range c.Graph.Nodes {
		if n.ID == graph.Offloading {
			all = append(all, n.ID)
		} else if n.Kind.IsShared() {
			all = append(all, claim.Kind+" "+n.Shared.Claim)
		}
	}
	return all
}
