package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An inventory is the claim's objects, as they are.
type inventory struct {
	// existing holds them by key, and byNode by their node's stable id.
	existing map[string]*driver.Object
	byNode   map[string][]*driver.Object
	// leaving holds those that were dropped, and are not gone yet.
	leaving map[string]*driver.Object
	usages  map[string]usage

	observedKinds map[claim.ObjectRef]bool
	// renamed maps the stable id of a removed node to the new one that looks like it, and back.
	renamed map[string]string
}

// takeInventory finds our objects. Crossplane shows only those in the claim's
// resource refs, which leaves out what is being deleted, what a restore brought
// back, and what a stale claim has not heard of yet.
func (v *view) takeInventory() {
	v.inventory = inventory{
		existing: make(map[string]*driver.Object, len(v.req.Observed)), byNode: make(map[string][]*driver.Object, len(v.nodes)),
		leaving: map[string]*driver.Object{}, usages: map[string]usage{}, observedKinds: map[claim.ObjectRef]bool{}, renamed: map[string]string{},
	}
	for key, live := range v.req.Observed {
		if !strings.HasPrefix(key, driver.KeyPrefix) {
			continue
		}
		r := live.Ref()
		v.observedKinds[kindOf(r)] = true
		switch {
		case driver.Is(usageKind, r):
			v.usages[key] = readUsage(live)
		case live.Label(claim.LabelClaim) == v.name || live.Controller() != nil:
			v.add(v.read(live))
		default: // Crossplane noted the name, and a stranger took it before we did.
		}
	}
	if v.req.Graph != nil {
		v.findUnobserved()
	}
	for _, key := range sortedKeys(v.existing) {
		o := v.existing[key]
		v.byNode[o.Record.Node] = append(v.byNode[o.Record.Node], o)
	}
	for _, n := range v.nodes {
		n.Existing = v.byNode[n.StableID]
		n.attachRules()
	}
	v.findRenames()
}

// add lists an object as existing. A guessed record has only the label to go by, which has the node's present id.
func (v *view) add(o *driver.Object, readable bool) {
	if n := v.byID[o.Record.Node]; !readable && n != nil {
		o.Record.Node = n.StableID
	}
	v.existing[o.Key] = o
}

// attachRules gives existing objects the catalog's health rules, so that one
// which is kept or returned to is judged as one that is sent afresh.
func (n *node) attachRules() {
	for _, wanted := range n.Objects {
		for _, o := range n.Existing {
			if wanted.Health != nil && o.Record.Key == wanted.Key && driver.Is(wanted.Ref, o.Ref) {
				o.Rule = wanted.Health
			}
		}
	}
}

// composed reports whether Crossplane observes an object, and would delete it if it were dropped.
func (v *view) composed(o *driver.Object) bool {
	return v.req.Observed[o.Key].Controller() != nil
}

func (v *view) findUnobserved() {
	look := func(r claim.ObjectRef) {
		if v.Existing(r) == nil && driver.Serves(v, r) {
			live, _ := v.Get(r)
			v.found(live)
		}
	}
	for _, r := range v.prior.Removing {
		look(r)
	}
	for _, n := range v.nodes {
		for _, o := range n.Objects {
			if o.Role == graph.Main && o.Naming == "" || len(o.Generate) > 0 || slices.Contains(n.Prior.Holds, o.Ref) {
				look(o.Ref)
			}
		}
	}
	if len(v.prior.Nodes) == 0 && (v.prior.Phase == "" || v.prior.Phase == claim.Invalid) {
		v.sweep()
	}
}

// sweep lists our objects by label, since there is no status to say what to look for.
func (v *view) sweep() {
	kinds := map[claim.ObjectRef]bool{}
	for _, k := range v.kinds {
		if k.Sweep {
			kinds[kindOf(k.Kind)] = true
		}
	}
	for _, n := range v.nodes {
		for _, o := range n.Objects {
			kinds[kindOf(o.Ref)] = true
		}
		for _, k := range n.driver.ObjectKinds() {
			if k.Receipt {
				kinds[kindOf(k.Kind)] = true
			}
		}
		if source := n.Source.Ref; source.Kind != "" {
			kinds[kindOf(source)] = true
		}
	}
	v.sweepUsages()
	for _, u := range v.usages {
		kinds[kindOf(u.by)] = true
	}
	for kind := range kinds {
		if driver.Serves(v, kind) {
			all, _ := v.List(kind, map[string]string{claim.LabelClaim: v.name})
			for _, live := range all {
				v.found(live)
			}
		}
	}
}

func (v *view) found(live resource.Object) {
	if !v.owns(live) || v.Existing(live.Ref()) != nil {
		return
	}
	o, readable := v.read(live)
	// A stale read may show an object that we dropped as it was. To send it again would revive it.
	if live.Terminating() || live.Controller() != nil && v.dropped(o, readable) {
		v.leaving[o.Key] = o
		return
	}
	v.add(o, readable)
}

// dropped reports whether we left out an object that we control and Crossplane no
// longer shows. With no status to say so, it is enough that its node has gone,
// unless Crossplane shows nothing: then it is the claim that may be stale.
func (v *view) dropped(o *driver.Object, readable bool) bool {
	return slices.Contains(v.prior.Removing, o.Ref) || len(v.req.Observed) > 0 && readable && v.byStableID[o.Record.Node] == nil
}

// owns reports whether an object is this claim's. One with no controller is, if
// a claim of this name made it: that is what a restore or a retention leaves.
func (v *view) owns(live resource.Object) bool {
	controller := live.Controller()
	return live.Label(claim.LabelClaim) == v.name && live.Annotation(claim.AnnotationRecord) != "" &&
		(controller == nil || controller.Text("uid") == v.req.Claim.UID())
}

// findRenames pairs each entry that was removed with a new one of its type, or
// with one that has its key. Going ahead would leave the app with an empty copy,
// or with another entry's data, so both stop.
func (v *view) findRenames() {
	for _, stableID := range sortedKeys(v.byNode) {
		old := driver.MainOf(v.byNode[stableID])
		if v.byStableID[stableID] != nil || old == nil || !old.Record.OwnsData() || old.Live.Terminating() {
			continue
		}
		for _, n := range v.nodes {
			isNew := driver.MainOf(n.Existing) == nil && (len(n.Objects) > 0 || n.Prior.Passed == "")
			if n.ID == old.Live.Label(claim.LabelNode) || n.OwnsData() && n.Protection.Type == old.Record.Protection.Type && isNew {
				v.renamed[stableID], v.renamed[n.StableID] = cmp.Or(v.renamed[stableID], n.ID), stableID
			}
		}
	}
}
