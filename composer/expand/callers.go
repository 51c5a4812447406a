package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// runnerLabels are those that tofu-controller gives to the pods in which it runs a module.
var runnerLabels = map[string]string{"app.kubernetes.io/name": "tf-runner"}

// callersOf returns the entries whose pods may call an entry's. The first call comes before any edge
// that only orders the rollout is drawn, so each edge that it sees is one that the claim has written.
func (x *expansion) callersOf(callee *entry) []*entry {
	if x.addOns.callers == nil {
		x.addOns.callers = map[string][]*entry{}
		for _, e := range x.entries {
			if len(x.podsOf(e)) == 0 {
				continue
			}
			for _, id := range x.callees(e) {
				if id != e.node.ID {
					x.addOns.callers[id] = append(x.addOns.callers[id], e)
				}
			}
		}
	}
	return x.addOns.callers[graph.EntryOf(callee.node.ID)]
}

// callees returns the ids of the nodes that an entry refers to, has access to, depends on or verifies.
func (x *expansion) callees(e *entry) []string {
	ids := append(sortedKeys(e.causes), addressed(x.withAddresses(e))...)
	for key := range object(e.data, "access") {
		ids = append(ids, infraField+"."+key)
	}
	if e.pods != nil {
		for _, other := range x.entries {
			if e.when() == verify && other.serves() {
				ids = append(ids, other.node.ID)
			}
			// What runs the app's code, or migrates its data, needs what the app does.
			if other.section == appField && (e.pods.Inherit || e.when() == beforeRollout) {
				ids = append(ids, dependenciesOf(other)...)
			}
		}
		// An inherited reference to an output is no edge until the entry's template has run.
		for _, r := range ref.Parse(string(ref.Marshal(e.data))).Refs() {
			id, _ := r.Output()
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func dependenciesOf(e *entry) (ids []string) {
	convert(e.data["dependsOn"], &ids)
	return ids
}

// withAddresses returns an entry with all that it inherits, and with its references to addresses still in place.
func (x *expansion) withAddresses(e *entry) map[string]any {
	own := object(x.claim.Spec, e.path[1:]...)
	if e.pods == nil {
		return own
	}
	read := func(fields map[string]any) map[string]any {
		checked, _ := e.schema.Check(fields, nil, nil, new(claim.Problems)).(map[string]any) // It only drops nulls: the claim has been checked.
		return checked
	}
	own = read(own)
	if e.section != appField && e.pods.Inherit {
		app := maps.Clone(object(x.claim.Spec, appField))
		maps.DeleteFunc(app, func(name string, _ any) bool { return !slices.Contains(inherited, name) })
		own = e.schema.Merge(own, read(app))
	}
	scope := map[bool]string{true: catalog.JobsScope, false: catalog.WorkloadsScope}[e.section == jobsField]
	return e.schema.Merge(own, object(x.env.Defaults, scope))
}

// addressed returns the ids of the workloads whose Service some data refers to. A route's address leads to its ingress controller.
func addressed(data map[string]any) (ids []string) {
	for _, r := range ref.Parse(string(ref.Marshal(data))).Refs() {
		words := map[string]int{appField: 1, workersField: 2}[r.Root()]
		if words > 0 && len(r.Path) > words && r.Path[words] != "routes" {
			ids = append(ids, strings.Join(r.Path[:words], "."))
		}
	}
	return ids
}

// podsOf returns the labels of each set of pods that acts for an entry. An empty one stands for pods that Purlin does not make.
func (x *expansion) podsOf(e *entry) []map[string]string {
	switch {
	case e.pods != nil:
		return []map[string]string{x.ownLabels(e)}
	case e.section == manifestsField:
		return []map[string]string{{}}
	case e.section != infraField || e.infra.instance == nil:
		return nil
	case e.node.IsCompanions():
		return podsMadeBy(e.infra.instance.Companions)
	case e.infra.instance.Objects == nil:
		return append([]map[string]string{runnerLabels}, podsMadeBy(e.infra.instance.Companions)...)
	}
	return podsMadeBy(e.infra.instance.Objects)
}

// podsMadeBy is podsOf, for a type's objects or companions, which may be nil.
func podsMadeBy(out *catalog.Result) (selectors []map[string]string) {
	if out == nil {
		return nil
	}
	objects := out.Objects
	for _, owner := range podOwners(objects) {
		selectors = append(selectors, selectorOf(owner))
	}
	// An operator may run pods for a custom resource.
	isCustom := func(o graph.Object) bool { return o.Role == graph.Main && strings.Contains(o.Ref.APIVersion, ".") }
	if slices.ContainsFunc(objects, isCustom) {
		selectors = append(selectors, map[string]string{})
	}
	return selectors
}

// callingPods returns the pods that may call an entry's: those of its callers, its own others, and those of the claims that share it.
func (x *expansion) callingPods(callee *entry) []catalog.Caller {
	var all []catalog.Caller
	add := func(e *entry, selectors []map[string]string) {
		for _, s := range selectors {
			all = append(all, catalog.Caller{ID: e.node.ID, Namespace: x.claim.Namespace, Selector: s, Leaves: len(e.node.Peers) > 0})
		}
	}
	for _, e := range x.callersOf(callee) {
		add(e, x.podsOf(e))
	}
	if callee.infra == nil {
		return all
	}
	add(callee, x.podsOf(callee)[1:])
	for _, item := range callee.infra.ShareWith {
		namespace, name, qualified := strings.Cut(item, "/")
		if !qualified {
			namespace, name = x.claim.Namespace, item
		}
		// Only that claim knows which of its workloads call, and where they run.
		all = append(all, catalog.Caller{ID: item, Namespace: namespace, Selector: map[string]string{claim.LabelClaim: name}, Leaves: true})
	}
	return all
}
