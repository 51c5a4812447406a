package expand

import (
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// An add-on's changes to pods, and the content that they mount, are part of their workload's node. Its other
// objects are all in one node, which needs nothing. A policy that its callee owned could not admit a migration
// that the callee waits for, and one that its caller owned would cut off each caller that is still held.

// addOnsTimeout is how long the objects of add-ons may take to become healthy.
const addOnsTimeout = 10 * time.Minute

// addOnState is what the add-ons have given so far.
type addOnState struct {
	// callers holds the entries that call each node, by its id.
	callers map[string][]*entry
	// objects holds those of the add-ons' node, and users the entries that must wait for it.
	objects []graph.Object
	users   []*entry
}

// applyAddOns gives an entry's pods what the environment's add-ons say, and collects their objects.
func (x *expansion) applyAddOns(e *entry) {
	applies := func(a *catalog.AddOn) bool { return slices.Contains(a.Sections, e.section) }
	if !slices.ContainsFunc(x.env.AddOns, applies) {
		return
	}
	w, ok := x.workloadOf(e)
	if !ok {
		return
	}
	x.addOns.users = append(append(x.addOns.users, e), x.callersOf(e)...)
	in := catalog.AddOnInput{Workload: w, Env: x.env.Input("values"), ContentLabels: x.labels(e), Labels: x.labels(addOnsEntry())}
	e.sidecarsFrom = map[string]string{}
	// Each puts its sidecars first, so they start in the order of the add-ons' names.
	for _, a := range slices.Backward(x.env.AddOns) {
		if !applies(a) {
			continue
		}
		out, err := x.catalog.Add(a, in)
		if err != nil {
			x.blameCatalog(e, err)
			continue
		}
		x.size += 2 * out.Size()
		x.report(e.path, out.Problems)
		podEdit{x: x, e: e, addOn: a}.apply(out)
		x.addContent(e, a, out.Content)
		x.collect(e, a, out.Objects)
		narrowPolicies(e.node, out.NarrowTo)
	}
}

// addOnsEntry stands for the add-ons' node before there is one.
func addOnsEntry() *entry {
	return &entry{node: &graph.Node{ID: graph.AddOnsID, StableID: graph.AddOnsID}, section: graph.AddOnsID, key: graph.AddOnsID}
}

// addContent puts what an add-on's sidecars mount in each step of their node.
func (x *expansion) addContent(e *entry, a *catalog.AddOn, content []graph.Object) {
	if len(content) == 0 {
		return
	}
	n := e.node
	n.Stages = slices.Clone(n.Stages)
	// A Job cannot be changed, so what it mounts must exist before it does.
	if n.Kind == graph.Job && len(n.Stages) == 0 {
		n.Stages = []graph.Stage{{Name: "inputs"}}
	}
	for _, o := range content {
		if other := x.names[o.Ref]; other != nil {
			x.blameCatalog(e, a.Faultf("its %s has the name of one of %s; put #workload.name in it, and a word of its own", o.Ref, other.node.ID))
		}
		x.names[o.Ref] = e
		for i := range n.Stages {
			n.Stages[i].Use = append([]string{o.Key}, n.Stages[i].Use...)
		}
	}
	n.Objects = slices.Concat(content, n.Objects) // Objects are bound in order.
}

// collect keeps objects for the add-ons' node. Workloads that are given the same object share it.
func (x *expansion) collect(e *entry, a *catalog.AddOn, objects []graph.Object) {
	for _, o := range objects {
		switch i := slices.IndexFunc(x.addOns.objects, func(other graph.Object) bool { return other.Ref == o.Ref }); {
		case i < 0:
			o.Key = o.Ref.Kind + "-" + o.Ref.Name
			x.addOns.objects = append(x.addOns.objects, o)
		case x.addOns.objects[i].Manifest != o.Manifest:
			x.blameCatalog(e, a.Faultf("%s is given twice, and the two differ; put #workload.name and #workload.section in its name", o.Ref))
		}
	}
}

// narrowPolicies gives peers to each ingress rule that admits everyone, in a node's own NetworkPolicies.
func narrowPolicies(n *graph.Node, peers []any) {
	for i, o := range n.Objects {
		if len(peers) == 0 || o.Ref.APIVersion != "networking.k8s.io/v1" || o.Ref.Kind != "NetworkPolicy" {
			continue
		}
		policy := manifestOf(o)
		for _, rule := range policy.List("spec", "ingress") {
			if len(rule.List("from")) == 0 && rule != nil {
				rule["from"] = peers
			}
		}
		n.Objects = slices.Clone(n.Objects) // Graphs share a type's objects.
		n.Objects[i].Manifest = string(ref.Marshal(policy))
	}
}

// expandAddOns applies the add-ons to the entries that are left, and adds their node.
func (x *expansion) expandAddOns() {
	if len(x.env.AddOns) == 0 {
		return
	}
	for _, e := range slices.Concat(x.entries, x.companions) {
		switch {
		case e.section == manifestsField:
			x.checkManifestsAllowed(e)
		case e.section == infraField && !e.broken:
			x.applyAddOns(e)
			listSecrets(e.node)
		}
	}
	// Without its node, the policy of an entry that is removed, and still in use, would go before the entry does.
	if len(x.addOns.objects) == 0 && !slices.ContainsFunc(x.env.AddOns, (*catalog.AddOn).Isolates) {
		return
	}
	n := x.add(graph.AddOnsID, graph.AddOnsID, nil, nil, graph.AddOnsID).node
	n.Kind, n.Objects, n.Timeout = graph.AddOns, x.addOns.objects, addOnsTimeout
	for _, o := range n.Objects {
		if other := x.names[o.Ref]; other != nil {
			x.problems.AddKey(other.path, "its %s has the name of one that an add-on of environment %s makes; rename the entry, or ask the platform team to rename that", o.Ref, x.env.Name)
		}
	}
	for _, e := range x.addOns.users {
		e.need(n.ID, claim.Path{})
	}
}

// checkManifestsAllowed refuses what could run pods without an add-on, or overwrite those that have it.
func (x *expansion) checkManifestsAllowed(e *entry) {
	if i := slices.IndexFunc(x.env.AddOns, func(a *catalog.AddOn) bool { return !a.AllowsManifests }); i >= 0 {
		x.problems.AddKey(e.path, "Flux would apply these without the add-on %s of environment %s; write them as workers and jobs, or ask the platform team to allow manifests",
			x.env.AddOns[i].Name, x.env.Name)
	}
}
