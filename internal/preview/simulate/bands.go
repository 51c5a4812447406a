package simulate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Each level of a graph takes a few calls of the composer, and each call reads the whole claim,
// so a chain would cost the square of its length. A deep graph is therefore rolled out a band of
// levels at a time: the composer is given only that band, with a stand-in for each healthy node
// that it needs. To the nodes of later bands, that is a cluster whose controllers are slow.
// The whole claim is settled afterwards, so the composer has the last word on all of it.

const (
	bandLevels = 4
	// deepLevels is more than any claim has that is not a chain.
	deepLevels = 12
)

// bands returns the nodes that have yet to be released, by level, or nil if there are few levels.
// It leaves out each whose release depends on more than what it needs, and all that wait for one.
func (c *Cluster) bands(g *graph.Graph, status map[string]claim.NodeStatus) [][]*graph.Node {
	removes := len(status) > len(g.Nodes)
	var bands [][]*graph.Node
	levels, deepest := map[string]int{}, 0
	for _, n := range g.Nodes {
		s, level := status[n.ID], 1
		if s.Phase == claim.Ready {
			levels[n.ID] = 0
			continue
		}
		mayBeRenamed := removes && s.Phase != claim.Held && s.Phase != claim.Progressing
		alone := !n.Kind.IsShared() && !n.IsCompanions() && n.Kind != graph.Liqo && n.Kind != graph.AddOns && n.Grants == "" && !n.SharesRelease && n.Import.Name == "" && n.ID == n.StableID && !mayBeRenamed
		for _, need := range n.Needs {
			below, ok := levels[need]
			alone, level = alone && ok, max(level, below+1)
		}
		if !alone {
			continue
		}
		levels[n.ID], deepest = level, max(deepest, level)
		band := (level - 1) / bandLevels
		if band == len(bands) {
			bands = append(bands, nil)
		}
		bands[band] = append(bands[band], n)
	}
	if deepest <= deepLevels || c.unbanded {
		return nil
	}
	return bands
}

// rollOutBands takes a deep claim that has been reconciled as far as its bands go.
func (c *Cluster) rollOutBands(name string, approve bool, approved map[string]bool) ([]Step, error) {
	whole := c.claims[name]
	if whole.graph == nil || len(whole.graph.Nodes) <= deepLevels {
		return nil, nil
	}
	status := c.Status(name)
	r := &bandedRollout{Cluster: c, name: name, whole: whole, status: byID(status.Nodes), nodes: map[string]*graph.Node{}, refs: map[string][]string{}}
	bands := c.bands(whole.graph, r.status)
	if bands == nil {
		return nil, nil
	}
	for _, n := range whole.graph.Nodes {
		r.nodes[n.ID] = n
	}
	for key, ref := range whole.refs {
		node := c.objects[idOf(ref)].Label(claim.LabelNode)
		r.refs[node] = append(r.refs[node], key)
	}
	all := c.claims
	defer func() { c.claims, c.focus = all, nil }()
	var steps []Step
	for _, band := range bands {
		more, err := r.settleBand(band, approve, approved)
		if steps = append(steps, more...); err != nil {
			return steps, err
		}
	}
	for i, n := range status.Nodes {
		status.Nodes[i] = r.status[n.ID]
	}
	c.Put(With(c.Get(claim.Kind, name), status.Object(), "status"))
	return steps, nil
}

func byID(nodes []claim.NodeStatus) map[string]claim.NodeStatus {
	all := make(map[string]claim.NodeStatus, len(nodes))
	for _, n := range nodes {
		all[n.ID] = n
	}
	return all
}

type bandedRollout struct {
	*Cluster
	name  string
	whole *composite
	// status, nodes and refs, which holds resource keys, are by node.
	status map[string]claim.NodeStatus
	nodes  map[string]*graph.Node
	refs   map[string][]string
}

func (r *bandedRollout) settleBand(band []*graph.Node, approve bool, approved map[string]bool) ([]Step, error) {
	g, standIns := r.graphOf(band)
	part, prior := &composite{graph: g, refs: map[string]claim.ObjectRef{}}, claim.Status{Phase: claim.Progressing}
	r.claims, r.focus = map[string]*composite{r.name: part}, map[id]bool{}
	for _, n := range g.Nodes[len(standIns):] {
		prior.Nodes = append(prior.Nodes, r.status[n.ID])
		for _, key := range r.refs[n.ID] {
			part.refs[key], r.focus[idOf(r.whole.refs[key])] = r.whole.refs[key], true
			delete(r.whole.refs, key)
		}
	}
	if len(prior.Nodes) == 0 {
		return nil, nil
	}
	r.Put(With(r.Get(claim.Kind, r.name), prior.Object(), "status"))
	start := len(r.Log)
	settled, err := r.rounds(approve, approved, false)

	ofStandIn := func(o resource.Object) bool { return standIns[o.Label(claim.LabelNode)] }
	for _, o := range r.List("") {
		if ofStandIn(o) || o.Ref().Kind == usageKind && side(o, "of").kind == standInKind {
			r.remove(o)
		}
	}
	maps.DeleteFunc(part.refs, func(_ string, ref claim.ObjectRef) bool { return r.objects[idOf(ref)] == nil })
	maps.Copy(r.whole.refs, part.refs)
	r.Log = append(r.Log[:start:start], slices.DeleteFunc(slices.Clone(r.Log[start:]), func(e Event) bool { return ofStandIn(e.Object) })...)
	steps := settled[r.name]
	for i, step := range steps {
		nodes := slices.DeleteFunc(step.Status.Nodes, func(n claim.NodeStatus) bool { return standIns[n.ID] })
		steps[i] = Step{Events: step.Events, Status: claim.Status{Nodes: nodes}, Partial: true}
		maps.Copy(r.status, byID(nodes))
	}
	return steps, err
}

// graphOf returns the nodes of a band that can be released, after the stand-ins for what they need.
func (r *bandedRollout) graphOf(band []*graph.Node) (g *graph.Graph, standIns map[string]bool) {
	var needed, nodes []*graph.Node
	standIns, inBand := map[string]bool{}, map[string]bool{}
	for _, n := range band {
		if slices.ContainsFunc(n.Needs, func(need string) bool { return !inBand[need] && r.status[need].Phase != claim.Ready }) {
			continue
		}
		inBand[n.ID], nodes = true, append(nodes, n)
		for _, need := range n.Needs {
			if !inBand[need] && !standIns[need] {
				standIns[need], needed = true, append(needed, standInFor(r.name, r.nodes[need], len(needed)))
			}
		}
	}
	part := *r.whole.graph
	part.Nodes = slices.Concat(needed, nodes)
	return &part, standIns
}

const standInKind = "StandIn"

// standInFor returns a node that is healthy at once, and has the outputs of another.
func standInFor(name string, n *graph.Node, serial int) *graph.Node {
	ref := claim.ObjectRef{APIVersion: "v1", Kind: standInKind, Name: fmt.Sprint("stand-in-", serial)}
	manifest := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"labels":{%q:%q,%q:%q},"name":%q}}`,
		ref.APIVersion, ref.Kind, claim.LabelClaim, name, claim.LabelNode, n.ID, ref.Name)
	return &graph.Node{
		ID: n.ID, StableID: n.StableID, Kind: graph.Objects, Outputs: n.Outputs, Derived: n.Derived,
		Objects: []graph.Object{{Key: "main", Ref: ref, Role: graph.Main, Manifest: manifest, Health: &graph.Health{Healthy: "true"}}},
	}
}
