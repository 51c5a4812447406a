package simulate

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// A Trial is a namespace in which new claims have replaced old ones, with every
// approval given. Its log and its changes hold only what happened since.
type Trial struct {
	*Cluster
	// Before holds the status of each old claim once it was rolled out, by name.
	Before map[string]claim.Status
	// Steps holds the change as each claim saw it, by name.
	Steps map[string][]Step
}

// Try rolls out the old side of one of Groups, and then the new. What the failing
// nodes are sent by the new side fails. output is the cluster's Output.
func Try(group []*Pair, failing []string, output func(resource.Object, string, bool) any) (*Trial, error) {
	t := &Trial{Cluster: New(group[0].Namespace), Before: map[string]claim.Status{}}
	t.Output = output
	return t, t.run(group, failing)
}

func (t *Trial) run(group []*Pair, failing []string) error {
	var resumed, before, after []claimfile.Claim
	for _, p := range group {
		if p.Before != nil && p.Before.Graph != nil {
			resumed, before = append(resumed, withoutSuspend(*p.Before)), append(before, *p.Before)
		}
		if p.After != nil {
			after = append(after, *p.After)
		}
	}
	for _, claims := range [][]claimfile.Claim{resumed, before} {
		t.apply(claims)
		if _, err := t.settle(true); err != nil {
			return fmt.Errorf("cannot simulate the old %s/%s: %w", t.Namespace, group[0].Name, err)
		}
	}
	for _, c := range before {
		t.Before[c.Name] = t.Status(c.Name)
	}

	t.Log = nil
	clear(t.Changes)
	t.failChanges(failing)
	t.apply(after)
	for _, p := range group {
		if p.After == nil {
			t.DeleteClaim(p.Name)
		}
	}
	var err error
	if t.Steps, err = t.settle(true); err != nil {
		return fmt.Errorf("cannot simulate %s/%s: %w", t.Namespace, group[0].Name, err)
	}
	return nil
}

// withoutSuspend returns a claim as it must once have been: a suspended entry was released before that.
func withoutSuspend(c claimfile.Claim) claimfile.Claim {
	g := *c.Graph
	g.Nodes = slices.Clone(g.Nodes)
	for i, n := range g.Nodes {
		if n.Protection != nil && n.Protection.Suspend {
			node, data := *n, *n.Protection
			data.Suspend, node.Protection, g.Nodes[i] = false, &data, &node
		}
	}
	c.Graph = &g
	return c
}

// apply puts every claim in place first, so that none is taken for an owner from outside.
func (t *Trial) apply(claims []claimfile.Claim) {
	for _, c := range claims {
		if t.claims[c.Name] == nil {
			t.DeleteClaim(c.Name) // An owner that arrives takes the place of its stand-in.
		}
		t.Apply(c.Claim, c.Graph, c.Problems)
	}
	for _, c := range claims {
		if c.Graph != nil {
			t.offline(c.Claim, c.Graph)
		}
	}
}

// failChanges leaves out what is there already, so that a rollback can succeed.
func (t *Trial) failChanges(nodes []string) {
	healthy := map[string]bool{}
	for _, o := range t.objects {
		healthy[o.Annotation(claim.AnnotationIntent)] = true
	}
	t.Fails = func(o resource.Object) bool {
		return slices.Contains(nodes, o.Label(claim.LabelNode)) && (o.Terminating() || !healthy[o.Annotation(claim.AnnotationIntent)])
	}
}
