package simulator

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// offline applies a claim that has no real cluster around it. What it needs from
// outside is taken to be there and healthy: the entries that it borrows, a Liqo
// peer that matches its selectors, and the controllers behind a catalog's objects.
func (c *Cluster) offline(cl claim.Claim, g *graph.Graph) {
	standIn := *g
	standIn.Nodes = nil
	for _, n := range g.Nodes {
		standIn.Nodes = append(standIn.Nodes, offlineNode(*n))
		if n.ID == graph.Offloading && c.Get("VirtualNode", "peer") == nil {
			c.AddPeer("peer", "AllowList")
		}
		switch {
		case n.Borrowed == nil || c.simulates(n.Borrowed):
		case n.Borrowed.Claim != "":
			c.lend(g, n)
		case c.Get("NamespaceOffloading", "offloading") == nil:
			o := c.Put(newObject("offloading.liqo.io/v1beta1", "NamespaceOffloading", "offloading"))
			c.Put(With(o, map[string]any(c.offloading(o)), "status"))
		}
	}
	c.Apply(cl, &standIn, nil)
}

// simulates reports whether the owner of what is borrowed has been applied, and so needs no stand-in.
func (c *Cluster) simulates(b *graph.Borrowed) bool {
	for name, cl := range c.claims {
		if b.Claim == name || b.Claim == "" && cl.graph != nil && slices.ContainsFunc(cl.graph.Nodes, func(n *graph.Node) bool {
			return n.ID == graph.Offloading && n.Borrowed == nil
		}) {
			return true
		}
	}
	return false
}

var simulatedHealth = &graph.Health{Healthy: "self.status.simulated", Failed: "!self.status.simulated"}

// offlineNode replaces what only a real controller could satisfy.
func offlineNode(n graph.Node) *graph.Node {
	n.Peers = nil
	if n.Data == nil || n.Data.State != nil || n.ID == graph.Offloading {
		return &n
	}
	n.Objects = slices.Clone(n.Objects)
	for i, o := range n.Objects {
		n.Objects[i].Health = nil
		if o.Role != "" && controllers[o.Ref.Kind] == nil && strings.Contains(o.Manifest, `"spec":`) {
			n.Objects[i].Health = simulatedHealth
		} else if controllers[o.Ref.Kind] == nil {
			n.Objects[i].Health = &graph.Health{Healthy: "true"}
		}
	}
	outputs := map[string]graph.Output{}
	for name, o := range n.Outputs {
		outputs[name] = graph.Output{Sensitive: o.Sensitive, Value: placeholder(n.Origin, name)}
	}
	n.Outputs = outputs
	return &n
}

// MadeUp starts the value of every simulated output.
const MadeUp = "simulated"

func placeholder(node, output string) json.RawMessage {
	return json.RawMessage(`"` + MadeUp + "-" + node + "-" + output + `"`)
}

// lend makes up the owner of a borrowed entry, with the outputs that the graph refers to.
func (c *Cluster) lend(g *graph.Graph, n *graph.Node) {
	b := n.Borrowed
	status := claim.StatusOf(c.Get(claim.Kind, b.Claim))
	status.ObservedGeneration = 1
	with := []string{g.Name}
	if shared := status.Node(b.Node).Shared; shared != nil {
		with = append(with, shared.With...)
	}
	status.Nodes = append(slices.DeleteFunc(status.Nodes, func(s claim.NodeStatus) bool { return s.ID == b.Node }), claim.NodeStatus{
		ID: b.Node, Phase: claim.Ready, Passed: "simulated", Shared: &claim.Shared{Type: b.Type, With: with, Open: true},
	})
	outputs := map[string]json.RawMessage{}
	maps.Copy(outputs, status.Outputs[strings.TrimPrefix(b.Node, "infra.")])
	text, _ := json.Marshal(g) // A graph is plain data.
	for _, m := range regexp.MustCompile(`\$\(`+regexp.QuoteMeta(n.ID)+`\.([\w-]+)`).FindAllSubmatch(text, -1) {
		outputs[string(m[1])] = placeholder(b.Claim+"-"+b.Node, string(m[1]))
	}
	if status.Outputs == nil {
		status.Outputs = map[string]map[string]json.RawMessage{}
	}
	status.Outputs[strings.TrimPrefix(b.Node, "infra.")] = outputs
	c.Put(With(newObject(claim.APIVersion, claim.Kind, b.Claim), status.Object(), "status"))
}

// Restarts reports whether an event replaces running pods.
func (e Event) Restarts() bool {
	pods := func(o resource.Object) any { return o.Get("spec", "template") }
	return e.Action == Changed && !reflect.DeepEqual(pods(e.Before), pods(e.Object))
}

// Substantial reports whether an event is more than the composer's own bookkeeping.
func (e Event) Substantial() bool {
	return e.Object.Ref().Kind != usageKind && (e.Action != Changed || e.Before.Annotation(claim.AnnotationIntent) != e.Object.Annotation(claim.AnnotationIntent))
}
