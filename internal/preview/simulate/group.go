package simulate

import (
	"cmp"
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
	holders := map[tie]int{}
	for i, p := range pairs {
		if leads[i] = i; p.Alone {
			continue
		}
		for _, key := range slices.Concat(ties(p.Before), ties(p.After), []tie{{p.Namespace, claim.Kind + " " + p.Name}}) {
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

// A tie is something that only one claim of a namespace can be or have.
type tie struct{ namespace, what string }

// ties names what a claim makes or shares.
func ties(c *claimfile.Claim) []tie {
	if c == nil || c.Graph == nil {
		return nil
	}
	var all []tie
	for object := range c.Names() {
		all = append(all, tie{c.Namespace, object.String()})
	}
	for _, n := range c.Graph.Nodes {
		if n.ID == graph.Offloading {
			all = append(all, tie{c.Namespace, n.ID})
		} else if n.Kind.IsShared() {
			all = append(all, tie{cmp.Or(n.Shared.Namespace, c.Namespace), claim.Kind + " " + n.Shared.Claim})
		}
	}
	return all
}
