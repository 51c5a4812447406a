// Package diff says what would happen if some claims replaced others.
//
// It rolls out the old claims in the simulator, applies the new ones, and reads
// the effects from the composer's changes and from what followed them. It does so twice: with outputs that
// never change, for what is sure to happen, and with outputs that change at every
// apply, for what may. Of the composer's rules it restates only that for leaving a peer.
package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// Compare returns what replacing one set of claims with another would do. Each
// side has been expanded already, so each may have a catalog of its own. An old
// claim with no graph is taken never to have been released.
func Compare(before, after []claimfile.Claim) (Report, error) {
	pairs, err := match(before, after)
	if err != nil {
		return Report{}, err
	}
	report := Report{Claims: []Claim{}}
	for _, group := range simulate.Groups(pairs) {
		claims, err := compareGroup(group)
		if err != nil {
			return Report{}, err
		}
		report.Claims = append(report.Claims, claims...)
	}
	slices.SortFunc(report.Claims, func(a, b Claim) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	report.Unchanged = len(pairs) - len(report.Claims)
	return report, nil
}

func match(before, after []claimfile.Claim) ([]*simulate.Pair, error) {
	var pairs []*simulate.Pair
	byName := map[[2]string]*simulate.Pair{}
	for side, claims := range [][]claimfile.Claim{before, after} {
		for i, c := range claims {
			key := [2]string{c.Namespace, c.Name}
			if byName[key] == nil {
				byName[key] = &simulate.Pair{Namespace: c.Namespace, Name: c.Name}
				pairs = append(pairs, byName[key])
			}
			slot := []**claimfile.Claim{&byName[key].Before, &byName[key].After}[side]
			if *slot != nil {
				return nil, fmt.Errorf("the %s side has the claim %s/%s twice; if it holds overlays, compare what kustomize builds from one",
					[]string{"old", "new"}[side], c.Namespace, c.Name)
			}
			*slot = &claims[i]
		}
	}
	return pairs, nil
}

// graphOf returns an empty graph for a claim that is absent or invalid.
func graphOf(c *claimfile.Claim) *graph.Graph {
	if c == nil || c.Graph == nil {
		return &graph.Graph{}
	}
	return c.Graph
}

func differs(p *simulate.Pair) bool {
	return p.Before == nil || p.After == nil || !reflect.DeepEqual(p.Before.Graph, p.After.Graph) || p.After.Graph == nil
}

func compareGroup(group []*simulate.Pair) ([]Claim, error) {
	if !slices.ContainsFunc(group, differs) {
		return nil, nil
	}
	sure, err := try(group, nil)
	if err != nil {
		return nil, err
	}
	possible, err := try(group, restless)
	if err != nil {
		return nil, err
	}
	var claims []Claim
	for _, p := range group {
		c := Claim{Namespace: p.Namespace, Name: p.Name, Change: Affected}
		if problems := sure[p.Namespace].problemsOf(p); len(problems) > 0 {
			for _, problem := range problems {
				c.Problems = append(c.Problems, problem.String())
			}
			c.Change = Invalid
			claims = append(claims, c)
			continue
		}
		if c.Nodes, err = nodesOf(p, sure[p.Namespace], possible[p.Namespace]); err != nil {
			return nil, err
		}
		warnings, warnsAnew := warningsOf(p)
		c.Warnings, c.Cost = warnings, costOf(graphOf(p.Before), graphOf(p.After), c.Nodes)
		switch {
		case p.After == nil:
			c.Change = Removed
		case p.Before == nil || p.Before.Graph == nil:
			c.Change = Added
		case len(c.Nodes) == 0 && c.Cost == nil && !warnsAnew:
			continue
		case slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Change != Affected }):
			c.Change = Changed
		}
		claims = append(claims, c)
	}
	return claims, nil
}

// nodes lists the nodes of a claim that differ, or that something happens to.
func nodesOf(p *simulate.Pair, sure, possible *trial) ([]Node, error) {
	before, after := graphOf(p.Before), graphOf(p.After)
	left := map[string]*graph.Node{}
	for _, n := range before.Nodes {
		left[n.StableID] = n
	}
	var nodes []Node
	for _, n := range after.Nodes {
		node, was := Node{ID: n.ID}, left[n.StableID]
		if err := node.compare(was, n); err != nil {
			return nil, err
		}
		delete(left, n.StableID)
		node.Effects = sure.effects(p.Name, n, node.Change)
		for _, e := range possible.effects(p.Name, n, node.Change) {
			isSure := slices.ContainsFunc(node.Effects, func(s Effect) bool { return s.Kind == e.Kind })
			if e.If = possible.appliedSources(after, n); !isSure && len(e.If) > 0 && e.Kind != Hold {
				node.Effects = append(node.Effects, e)
			}
		}
		for i, e := range node.Effects {
			node.Effects[i] = withoutPlaceholders(e, was, n)
		}
		if !slices.ContainsFunc(node.Effects, func(e Effect) bool { return e.Kind == Refuse }) {
			node.Effects = append(node.Effects, leaving(was, n)...)
		}
		if node.Change != Affected || len(node.Effects) > 0 {
			nodes = append(nodes, node)
		}
	}
	for _, n := range slices.Backward(before.Nodes) {
		if left[n.StableID] != nil {
			nodes = append(nodes, Node{ID: n.ID, Change: Removed, Effects: sure.fate(p.Name, n)})
		}
	}
	return nodes, nil
}
