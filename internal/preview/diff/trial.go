package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// A trial is what can be read from a simulated change, by claim and node.
type trial struct {
	outcomes map[[2]string]*outcome
	// namespaces holds the trial of each namespace in the group, this one's too.
	namespaces map[string]*trial
}

// An outcome is what happened to one node.
type outcome struct {
	before, status claim.NodeStatus
	events         []simulate.Event
	changes        []change.Change
	// objects holds those that it is left with.
	objects []resource.Object
	// refusals holds the breaches that make the claim invalid. It is set for the claim itself, whose id is empty.
	refusals claim.Problems
}

// restless makes up an output that changes with any of its module's inputs.
func restless(terraform resource.Object, name string, _ bool) any {
	inputs := fmt.Sprint(terraform.Ref(), terraform.Get("spec", "path"), terraform.Get("spec", "vars"), terraform.Get("spec", "varsFrom"))
	return fmt.Sprintf("%s/%s/%.4x", simulate.MadeUp, name, sha256.Sum256([]byte(inputs)))
}

func try(group []*simulate.Pair, output func(resource.Object, string, bool) any) (map[string]*trial, error) {
	simulated, err := simulate.Try(group, nil, output)
	if err != nil {
		return nil, err
	}
	all := map[string]*trial{}
	for _, p := range group {
		if all[p.Namespace] == nil {
			all[p.Namespace] = &trial{outcomes: map[[2]string]*outcome{}, namespaces: all}
			all[p.Namespace].read(simulated.In(p.Namespace), group)
		}
	}
	return all, nil
}

func (t *trial) read(simulated *simulate.Trial, group []*simulate.Pair) {
	for _, p := range group {
		if p.Namespace != simulated.Namespace {
			continue
		}
		for _, s := range simulated.Before[p.Name].Nodes {
			t.of(p.Name, s.ID).before = s
		}
		for _, s := range simulated.Status(p.Name).Nodes {
			t.of(p.Name, s.ID).status = s
		}
		if simulated.Status(p.Name).Phase == claim.Invalid {
			t.of(p.Name, "").refusals = graphOf(p.After).Refusals(simulated.Before[p.Name])
		}
		for _, c := range simulated.Changes[p.Name] {
			o := t.of(p.Name, c.Node)
			o.changes = append(o.changes, c)
		}
	}
	for _, e := range simulated.Log {
		o := t.of(e.Object.Label(claim.LabelClaim), e.Node())
		o.events = append(o.events, e)
	}
	for _, left := range simulated.List("") {
		if left.Annotation(claim.AnnotationRecord) != "" {
			o := t.of(left.Label(claim.LabelClaim), left.Label(claim.LabelNode))
			o.objects = append(o.objects, left)
		}
	}
}

func (t *trial) of(name, id string) *outcome {
	key := [2]string{name, id}
	if t.outcomes[key] == nil {
		t.outcomes[key] = &outcome{}
	}
	return t.outcomes[key]
}

// changeOf sums up the changes that the composer reported for a node: its first
// request for approval, what it has destroyed or still means to, and what it retains.
func (t *trial) changeOf(name, id string) (sum change.Change) {
	var last change.Change
	for _, c := range t.of(name, id).changes {
		if last, sum.Node, sum.Approval = c, id, cmp.Or(sum.Approval, c.Approval); c.Released {
			sum.Destroyed = append(sum.Destroyed, without(c.Destroyed, sum.Destroyed)...)
		}
	}
	if t.of(name, id).status.Phase == claim.Removing {
		sum.Destroyed = last.Destroyed
	}
	sum.Retained = without(last.Retained, sum.Destroyed)
	return sum
}

func without(refs, others []claim.ObjectRef) []claim.ObjectRef {
	return slices.DeleteFunc(slices.Clone(refs), func(r claim.ObjectRef) bool { return slices.Contains(others, r) })
}

// did reports whether an event of a node's matches.
func (t *trial) did(name, id string, matches func(simulate.Event) bool) bool {
	return slices.ContainsFunc(t.of(name, id).events, matches)
}

func action(a simulate.Action) func(simulate.Event) bool {
	return func(e simulate.Event) bool { return e.Action == a }
}

// appliedSources lists the nodes that were applied, of those whose outputs a node uses.
func (t *trial) appliedSources(g *graph.Graph, n *graph.Node) []string {
	return slices.DeleteFunc(sources(n), func(id string) bool {
		if from := g.Node(id); from != nil && from.Kind.IsShared() {
			owners := t.namespaces[cmp.Or(from.Shared.Namespace, g.Namespace)]
			return owners == nil || !owners.did(from.Shared.Claim, from.Shared.Node, action(simulate.Applied))
		}
		return !t.did(g.Name, id, action(simulate.Applied))
	})
}
