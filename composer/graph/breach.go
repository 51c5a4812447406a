package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Breach is one way in which a claim breaks a policy that denies. Only the
// claim's past can say whether that makes it invalid: see [Graph.Refusals].
type Breach struct {
	// Tolerated is how a status notes it.
	claim.Tolerated
	// Worse is 1 if a larger Amount is worse, and -1 if a smaller one is.
	Worse int `json:"worse,omitempty"`
	// Reads holds the keys, in the graph's Fingerprint, of all that it follows from.
	Reads []string `json:"reads"`
	// Unseen says that the node's objects may be the same with it and without.
	Unseen  bool          `json:"unseen,omitempty"`
	Problem claim.Problem `json:"problem"`
}

func (b Breach) concerns(t claim.Tolerated) bool {
	return b.Policy == t.Policy && b.Node == t.Node && b.Field == t.Field
}

// Within reports whether the breach is the tolerated one, or less of it.
func (b Breach) Within(t claim.Tolerated) bool {
	if !b.concerns(t) || b.Digest != t.Digest {
		return false
	}
	order, ok := schema.CompareAmounts(b.Amount, t.Amount)
	return b.Amount == t.Amount || ok && order*b.Worse <= 0
}

// AllWarnings returns the warnings of a claim whose breaches are tolerated, with those first.
func (g *Graph) AllWarnings() claim.Problems {
	warnings := g.Refusals(claim.Status{})
	for i := range warnings {
		warnings[i].Message += "; it is tolerated while it gets no worse"
	}
	return append(warnings, g.Warnings...)
}

// Refusals returns a problem for each breach that is new or worse, going by the claim's last status. A breach
// is older than its policy if it follows from fields that are as they were in the last valid claim.
func (g *Graph) Refusals(last claim.Status) claim.Problems {
	if len(g.Breaches) == 0 {
		return nil
	}
	var problems claim.Problems
	said := map[string]bool{}
	was, is := Fingerprint(last.Accepted).digests(), g.Fingerprint.digests()
	for _, b := range g.Breaches {
		changed := len(was) == 0 || slices.ContainsFunc(b.Reads, func(key string) bool { return was[key] != is[key] })
		if !changed || slices.ContainsFunc(last.Tolerated, b.Within) {
			continue
		}
		p := b.Problem
		if i := slices.IndexFunc(last.Tolerated, b.concerns); i >= 0 && last.Tolerated[i].Amount != "" {
			p.Message += fmt.Sprintf("; %s is tolerated, and nothing worse", last.Tolerated[i].Amount)
		} else if i >= 0 {
			p.Message += "; only its earlier value is tolerated"
		}
		if key := strings.Join(p.Path.Field(p.Message), "\n"); !said[key] {
			said[key], problems = true, append(problems, p)
		}
	}
	return problems
}

// A BreachError is the error for a claim that has no fault but its breaches, where nothing is known of its past.
type BreachError struct{ Graph *Graph }

func (e *BreachError) Error() string { return e.Unwrap().Error() }
func (e *BreachError) Unwrap() error { return e.Graph.Refusals(claim.Status{}) }

// AsNew judges the result of an expansion as that of a new claim, of which no breach is tolerated.
func AsNew(g *Graph, err error) (*Graph, error) {
	if g != nil && len(g.Breaches) > 0 {
		return nil, &BreachError{g}
	}
	return g, err
}
