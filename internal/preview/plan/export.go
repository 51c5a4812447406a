package plan

import (
	"context"
	"errors"

	"github.com/purlin-dev/purlin/composer/graph"
)

// exportedOutputs finds the outputs of an entry in another namespace, from its plan if its claim
// is among ours. Otherwise they are unknown: a plan reads no namespace but its claim's own.
func (r *run) exportedOutputs(ctx context.Context, g *graph.Graph, b graph.SharedRef, res *result) error {
	for _, owner := range r.graphs {
		if owner.Namespace != b.Namespace || owner.Name != b.Claim {
			continue
		}
		if why := b.ObjectionTo(owner, graph.Qualified(g.Namespace, g.Name)); why != "" {
			return errors.New("it " + why)
		}
		outputs := r.resolve(ctx, owner, owner.Node(b.Node)).outputs
		for _, name := range b.Needs.All() {
			if v, known := outputs[name]; known {
				res.outputs[name] = v
			}
		}
		break
	}
	return nil
}
