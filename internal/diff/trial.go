package diff

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/simulator"
)

// A trial is a simulated change, and what can be read from it.
type trial struct{ *simulator.Trial }

// restless makes up an output that changes with any of its module's inputs.
func restless(terraform resource.Object, name string, _ bool) any {
	inputs := fmt.Sprint(terraform.Ref(), terraform.Get("spec", "path"), terraform.Get("spec", "vars"), terraform.Get("spec", "varsFrom"))
	return fmt.Sprintf("%s/%s/%.4x", simulator.MadeUp, name, sha256.Sum256([]byte(inputs)))
}

func try(group []*simulator.Pair, output func(resource.Object, string, bool) any) (*trial, error) {
	t, err := simulator.Try(group, nil, output)
	return &trial{t}, err
}

// asked returns a node's first request for approval, if it made one.
func (t *trial) asked(name, id string) claim.NodeStatus {
	for _, step := range t.Steps[name] {
		if n := step.Status.Node(id); n.Approval != "" {
			return n
		}
	}
	return claim.NodeStatus{}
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
