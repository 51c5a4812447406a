package simulate

import (
	"encoding/base64"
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
// outside is taken to be there and healthy: the entries that are shared with it, a Liqo
// peer that matches its selectors, the Secrets and ConfigMaps that its text refers to, and the controllers behind a catalog's objects.
func (c *Cluster) offline(cl claim.Claim, g *graph.Graph) {
	standIn := *g
	standIn.Nodes = nil
	for _, n := range g.Nodes {
		node, hopeless := offlineNode(*n)
		standIn.Nodes, c.hopeless = append(standIn.Nodes, node), c.hopeless || hopeless
		c.handOver(cl.Name, n)
		for _, r := range n.Reads {
			c.provide(r)
		}
		for _, o := range n.Objects {
			c.offerClasses(o.Manifest)
		}
		if n.ID == graph.Offloading && c.Get("VirtualNode", "peer") == nil {
			c.AddPeer("peer", "AllowList")
		}
		switch {
		case n.Shared.Namespace != "":
			c.Neighbour(n.Shared.Namespace).export(g, n.Shared)
		case !n.Kind.IsShared() || c.simulates(n.Shared):
		case n.Shared.Claim != "":
			c.lend(g, n)
		case c.Get("NamespaceOffloading", "offloading") == nil:
			o := c.Put(newObject("offloading.liqo.io/v1beta1", "NamespaceOffloading", "offloading"))
			c.Put(With(o, map[string]any(c.offloading(o)), "status"))
		}
	}
	c.Apply(cl, &standIn, nil)
}

// provide makes up a key of a Secret or a ConfigMap.
func (c *Cluster) provide(r graph.Read) {
	o, value := c.Get(r.Kind, r.Name), MadeUp+"-"+r.Kind+"-"+r.Name+"-"+r.Key
	if o == nil {
		o = newObject("v1", r.Kind, r.Name)
	}
	if r.Kind == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	c.Put(With(o, value, "data", r.Key))
}

// simulates reports whether the owner of what is shared has been applied, and so needs no stand-in.
func (c *Cluster) simulates(b graph.SharedRef) bool {
	for name, cl := range c.claims {
		if b.Claim == name || b.Claim == "" && cl.graph != nil && slices.ContainsFunc(cl.graph.Nodes, func(n *graph.Node) bool {
			return n.Kind == graph.Liqo
		}) {
			return true
		}
	}
	return false
}

var simulatedHealth = &graph.Health{Healthy: "self.status.simulated", Failed: "!self.status.simulated"}

// offlineNode replaces what only a real controller could satisfy, and reports
// whether it has left a health rule that none could.
func offlineNode(n graph.Node) (standIn *graph.Node, hopeless bool) {
	n.Peers = nil
	n.Ranges = nil // An output that is made up is no address range.
	ofObjects := (n.OwnsData() || n.IsCompanions()) && n.Kind != graph.Terraform && n.Kind != graph.Liqo
	n.Objects = slices.Clone(n.Objects)
	for i, o := range n.Objects {
		n.Objects[i].Checksums = nil // Or a key that is made up for one node would roll another.
		if c := o.Copy; c != nil {   // What an output names is taken to be there, and to change with its name.
			n.Objects[i].Copy, n.Objects[i].Data = nil, map[string]string{MadeUp: "$(" + c.Node + "." + c.Output + ")"}
		}
		switch {
		case neverHealthy(o) != nil:
			hopeless = true
		case !ofObjects && o.Health == nil:
		case controllers[o.Ref.Kind] != nil:
			n.Objects[i].Health = nil
		case len(o.Generate) > 0:
		case o.Role != "" && strings.Contains(o.Manifest, `"spec":`):
			n.Objects[i].Health = simulatedHealth
		default:
			n.Objects[i].Health = &graph.Health{Healthy: "true"}
		}
	}
	if ofObjects {
		n.Outputs = maps.Clone(n.Outputs)
		for name, o := range n.Outputs {
			if o.Value == nil && o.Text == "" && o.Own.Key == "" && neverGiven(&n, o) == nil {
				n.Outputs[name] = graph.Output{Sensitive: o.Sensitive, Value: placeholder(n.StableID, name)}
			}
		}
	}
	return &n, hopeless
}

// MadeUp starts the value of every simulated output.
const MadeUp = "simulated"

func placeholder(node, output string) json.RawMessage {
	return json.RawMessage(`"` + MadeUp + "-" + node + "-" + output + `"`)
}

// lend makes up the owner of a shared entry, with the outputs that the graph refers to.
func (c *Cluster) lend(g *graph.Graph, n *graph.Node) {
	b := n.Shared
	status := claim.StatusOf(c.Get(claim.Kind, b.Claim))
	status.ObservedGeneration = 1
	with := []string{g.Name}
	var export *claim.Export
	if shared := status.Node(b.Node).Shared; shared != nil {
		with, export = append(with, shared.With...), shared.Export
	}
	status.Nodes = append(slices.DeleteFunc(status.Nodes, func(s claim.NodeStatus) bool { return s.ID == b.Node }), claim.NodeStatus{
		ID: b.Node, Phase: claim.Ready, Passed: "simulated", Shared: &claim.Shared{Type: b.Type, With: with, Open: true, Export: export},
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
	c.Put(With(c.standInFor(b.Claim), status.Object(), "status"))
}

// Restarts reports whether an event replaces running pods.
func (e Event) Restarts() bool {
	pods := func(o resource.Object) any { return o.Get("spec", "template") }
	return e.Action == Changed && !reflect.DeepEqual(pods(e.Before), pods(e.Object))
}

// Substantial reports whether an event is more than the composer's own bookkeeping.
func (e Event) Substantial() bool {
	fuse := e.Object.Get("data", fuseFile) != nil
	receipt := strings.Contains(e.Object.Annotation(claim.AnnotationRecord), `"key":"purlin/receipt"`)
	return e.Object.Ref().Kind != usageKind && !fuse && !receipt && !IsPin(e.Object) && (e.Action != Changed || e.Before.Annotation(claim.AnnotationIntent) != e.Object.Annotation(claim.AnnotationIntent))
}
