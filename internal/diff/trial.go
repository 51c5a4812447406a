package diff

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/simulator"
	"github.com/purlin-dev/purlin/internal/source"
)

// A trial is a simulated namespace in which new claims have replaced old ones.
// Its log holds only what happened since.
type trial struct {
	*simulator.Cluster
	// asked holds each node's first request for approval, by claim and node. All were granted.
	asked map[[2]string]claim.NodeStatus
}

// restless makes up an output that changes with any of its module's inputs.
func restless(terraform resource.Object, name string, _ bool) any {
	inputs := fmt.Sprint(terraform.Ref(), terraform.Get("spec", "path"), terraform.Get("spec", "vars"), terraform.Get("spec", "varsFrom"))
	return fmt.Sprintf("simulated/%s/%.4x", name, sha256.Sum256([]byte(inputs)))
}

func try(group []*pair, output func(resource.Object, string, bool) any) (*trial, error) {
	t := &trial{Cluster: simulator.New(group[0].namespace), asked: map[[2]string]claim.NodeStatus{}}
	t.Output = output
	var resumed, before, after []source.Claim
	for _, p := range group {
		if p.before != nil && p.before.Graph != nil {
			resumed, before = append(resumed, withoutSuspend(*p.before)), append(before, *p.before)
		}
		if p.after != nil {
			after = append(after, *p.after)
		}
	}
	for _, claims := range [][]source.Claim{resumed, before} {
		t.apply(claims)
		if err := t.settle(group); err != nil {
			return nil, err
		}
	}

	t.Log = nil
	clear(t.asked)
	t.apply(after)
	for _, p := range group {
		if p.after == nil {
			t.DeleteClaim(p.name)
		}
	}
	return t, t.settle(group)
}

// withoutSuspend returns a claim as it must once have been: a suspended entry was released before that.
func withoutSuspend(c source.Claim) source.Claim {
	g := *c.Graph
	g.Nodes = slices.Clone(g.Nodes)
	for i, n := range g.Nodes {
		if n.Data != nil && n.Data.Suspend {
			node, data := *n, *n.Data
			data.Suspend, node.Data, g.Nodes[i] = false, &data, &node
		}
	}
	c.Graph = &g
	return c
}

// apply puts every claim in place first, so that none is taken for an owner from outside.
func (t *trial) apply(claims []source.Claim) {
	for _, c := range claims {
		t.Apply(c.Claim, c.Graph, c.Problems)
	}
	for _, c := range claims {
		if c.Graph != nil {
			t.Offline(c.Claim, c.Graph)
		}
	}
}

// settle goes round the claims until none has an approval left to ask for.
func (t *trial) settle(group []*pair) error {
	for start := -1; start != len(t.Log); {
		start = len(t.Log)
		for _, p := range group {
			steps, err := t.Settle(p.name, true)
			if err != nil {
				return err
			}
			for _, step := range steps {
				for _, n := range step.Status.Nodes {
					if key := [2]string{p.name, n.ID}; n.Approval != "" && t.asked[key].ID == "" {
						t.asked[key] = n
					}
				}
			}
		}
	}
	return nil
}

// did reports whether an event of a node's matches.
func (t *trial) did(name, id string, matches func(simulator.Event) bool) bool {
	return slices.ContainsFunc(t.Log, func(e simulator.Event) bool {
		return e.Object.Label(claim.LabelClaim) == name && e.Node() == id && matches(e)
	})
}

func action(a simulator.Action) func(simulator.Event) bool {
	return func(e simulator.Event) bool { return e.Action == a }
}

// appliedSources lists the nodes that were applied, of those whose outputs a node uses.
func (t *trial) appliedSources(g *graph.Graph, n *graph.Node) []string {
	return slices.DeleteFunc(sources(n), func(id string) bool {
		if from := g.Node(id); from != nil && from.Borrowed != nil {
			return !t.did(from.Borrowed.Claim, from.Borrowed.Node, action(simulator.Applied))
		}
		return !t.did(g.Name, id, action(simulator.Applied))
	})
}
