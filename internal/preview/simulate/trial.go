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

	group trials
}

// Try rolls out the old side of one of Groups, and then the new. What the failing nodes are sent
// by the new side fails. output is the cluster's Output. The result is the namespace of the first claim.
func Try(group []*Pair, failing []string, output func(resource.Object, string, bool) any) (*Trial, error) {
	first, all := New(group[0].Namespace), trials{}
	for _, p := range group {
		if all[p.Namespace] == nil {
			all[p.Namespace] = &Trial{Cluster: first.Neighbour(p.Namespace), Before: map[string]claim.Status{}, group: all}
			all[p.Namespace].Output = output
		}
	}
	return all[first.Namespace], all.run(group, failing)
}

// In returns another namespace of the same group, or nil if none of its claims is there.
func (t *Trial) In(namespace string) *Trial { return t.group[namespace] }

// trials holds the namespaces of one group, by name.
type trials map[string]*Trial

func (all trials) run(group []*Pair, failing []string) error {
	var resumed, before, after []claimfile.Claim
	for _, p := range group {
		if p.Before != nil && p.Before.Graph != nil {
			resumed, before = append(resumed, withoutSuspend(*p.Before)), append(before, *p.Before)
		}
		if p.After != nil {
			after = append(after, *p.After)
		}
	}
	first := all[group[0].Namespace]
	for _, claims := range [][]claimfile.Claim{resumed, before} {
		all.apply(claims)
		if _, err := first.SettleAll(true); err != nil {
			return fmt.Errorf("cannot simulate the old %s/%s: %w", first.Namespace, group[0].Name, err)
		}
	}
	for _, c := range before {
		all[c.Namespace].Before[c.Name] = all[c.Namespace].Status(c.Name)
	}

	for _, t := range all {
		t.Log = nil
		clear(t.Changes)
		t.failChanges(failing)
	}
	all.apply(after)
	for _, p := range group {
		if p.After == nil {
			all[p.Namespace].DeleteClaim(p.Name)
		}
	}
	steps, err := first.SettleAll(true)
	if err != nil {
		return fmt.Errorf("cannot simulate %s/%s: %w", first.Namespace, group[0].Name, err)
	}
	for namespace, t := range all {
		t.Steps = steps[namespace]
	}
	return nil
}

// withoutSuspend returns a claim as it must once have been: a suspended entry was released before that.
func withoutSuspend(c claimfile.Claim) claimfile.Claim {
	g := *c.Graph
	g.Nodes = slices.Clone(g.Nodes)
	g.Breaches = nil // It was released before any policy that it breaks, too.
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
func (all trials) apply(claims []claimfile.Claim) {
	for _, c := range claims {
		t := all[c.Namespace]
		if t.claims[c.Name] == nil {
			t.DeleteClaim(c.Name) // An owner that arrives takes the place of its stand-in.
		}
		t.Apply(c.Claim, c.Graph, c.Problems)
	}
	for _, c := range claims {
		if c.Graph != nil {
			all[c.Namespace].offline(c.Claim, c.Graph)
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
