package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// protect records what protects the data of a node that is being released. Where
// a controller plans, the data is behind the Main objects. Otherwise it is in any object.
func (r *reconciler) protect(n *node, c *candidate) {
	if n.Protection == nil {
		return
	}
	p := driver.Protection{Type: n.Protection.Type, Delegated: n.Protection.Delegated, Stated: r.written(n.ID)["deletionPolicy"] == "Delete"}
	plans := n.plans()
	if !plans {
		if p.Delete = r.deletes(n, c); !p.Delete && !p.Delegated {
			p.Anchor = r.anchor()
		}
	}
	for _, o := range c.Step.Objects {
		main := o.Record.Role == graph.Main
		if plans && !main {
			continue
		}
		own := p
		if o.Record.Protection = &own; main {
			own.Fixed = fixedValues(n, &c.Step)
		}
		if was := r.existing[o.Key]; was != nil && p.Delegated && !p.Delete {
			own.Unconfirmed = r.unconfirmed(was)
		}
		if plans {
			r.gatePlan(n, c, o)
		}
	}
}

// fixedValues returns the fixed settings of a step. One that sends only what was sent before keeps them.
func fixedValues(n *node, s *driver.Step) map[string]string {
	if s.Wanted != nil {
		return s.Wanted.Fixed
	}
	if was := releasedProtection(n); was != nil {
		return was.Fixed
	}
	return nil
}

// releasedProtection returns what is in force on a node, or nil.
func releasedProtection(n *node) *driver.Protection {
	if main := driver.MainOf(n.Existing); main != nil {
		return main.Record.Protection
	}
	return nil
}

// hold returns an existing object, to send it as it is. Only changes that make
// it safer pass: Delete to Retain, and the withdrawal of an approval. No plan
// of a held object is approved, and only a person's approval outlasts the hold.
func (v *view) hold(was *driver.Object) *driver.Object {
	if was.Record.Protection == nil {
		return was
	}
	p, n := *was.Record.Protection, v.byStableID[was.Record.Node]
	if p.Delete && v.retains(n, was) {
		if p.Delete = false; !p.Delegated && v.kinds.of(was).Provisioner == nil {
			p.Anchor = v.anchor()
		}
	}
	p.Unconfirmed = p.Delegated && !p.Delete && v.unconfirmed(was)
	if a := p.Approval; a != nil && (a.Token == "" || v.appliesNothing(n, was) || !v.stands(a, was)) {
		p.Approval = nil
	}
	if before := was.Record.Protection; p.Delete == before.Delete && p.Approval == before.Approval && p.Unconfirmed == before.Unconfirmed {
		return was
	}
	o, safer := *was, p
	o.Record.Protection = &safer
	return &o
}

// unconfirmed reports whether an object's controller has yet to apply it with Retain in force.
func (v *view) unconfirmed(o *driver.Object) bool {
	p := o.Record.Protection
	return p == nil || p.Delete || p.Unconfirmed && v.Health(o, false).State != health.Healthy
}

// turnsToRetain reports whether Retain is on its way to a held object, which must not go before it has arrived.
func (v *view) turnsToRetain(held *driver.Object) bool {
	was := v.existing[held.Key]
	p := was.Record.Protection
	return p != nil && (p.Delete && !held.Record.Protection.Delete || p.Unconfirmed && v.Health(was, false).State != health.Failed)
}

// appliesNothing reports whether an object's entry is suspended, only observes, or has left the claim.
func (v *view) appliesNothing(n *node, o *driver.Object) bool {
	if v.req.Graph != nil {
		return n == nil || n.State.Observed || n.Protection != nil && n.Protection.Suspend
	}
	entry := v.entryOf(o)
	return entry["suspend"] == true || entry["mode"] == "Observe"
}

// retains reports whether an object's data is to stay, whatever was released: by the environment's
// floor, by its entry, or for another entry that would take it over. An entry that cannot
// be expanded asks for that if it no longer says Delete, or says anything else.
func (v *view) retains(n *node, o *driver.Object) bool {
	switch {
	case graph.FloorOf(v.req.Graph, v.req.Invalid).Retains(o.Record.Node):
		return true
	case v.req.Graph == nil:
		entry := v.entryOf(o)
		policy := entry["deletionPolicy"]
		return entry != nil && policy != "Delete" && (policy != nil || o.Record.Protection.Stated)
	case n == nil && v.adopted(o):
		return true
	}
	n = cmp.Or(n, v.byID[v.renamed[o.Record.Node]])
	return n != nil && n.Protection != nil && !n.Protection.Delete
}

// adopted reports whether a node of the graph is to manage, or observe, the state behind an object.
func (v *view) adopted(o *driver.Object) bool {
	controller := v.kinds.of(o).Provisioner
	return controller != nil && slices.ContainsFunc(v.nodes, func(n *node) bool {
		return slices.ContainsFunc(n.Objects, func(wanted graph.Object) bool {
			var m resource.Object
			return driver.Is(o.Ref, wanted.Ref) && json.Unmarshal([]byte(wanted.Manifest), &m) == nil && controller.State(m) == controller.State(o.Live)
		})
	})
}

// entryOf returns an object's entry in a claim that cannot be expanded. The same edit may have moved it, or moved it back.
func (v *view) entryOf(o *driver.Object) resource.Object {
	section, key, _ := strings.Cut(graph.EntryOf(o.Record.Node), ".")
	entries := v.written(section)
	for _, name := range sortedKeys(entries) {
		if entries.Get(name, "movedFrom") == key {
			return entries.Map(name)
		}
	}
	if entry := v.written(o.Live.Label(claim.LabelNode)); entry != nil {
		return entry
	}
	return v.written(o.Record.Node)
}

// written returns a node's entry as it stands in the claim.
func (v *view) written(id string) resource.Object {
	entry := v.req.Claim.Map("spec")
	for field := range strings.SplitSeq(graph.EntryOf(id), ".") {
		entry = entry.Map(field)
	}
	return entry
}

// anchor returns the namespace as a second owner, or "" until that is answered.
func (v *view) anchor() string {
	namespace, _ := first(v.ask(resource.Query{APIVersion: "v1", Kind: "Namespace", Name: v.namespace}))
	if namespace == nil {
		return ""
	}
	return v.namespace + "/" + namespace.UID()
}

// checkAnchor holds a node whose data would go with its claim, and must not, until it can be anchored.
func (v *view) checkAnchor(n *node) []driver.Finding {
	if n.OwnsData() && !n.Protection.Delete && !n.plans() && v.anchor() == "" {
		return driver.Unanswered()
	}
	return nil
}

// holdsData reports whether data may go with an object. One that is named by its content or its run can be made again.
func holdsData(o *driver.Object) bool { return o.Record.OwnsData() && o.Record.Naming == "" }

// retainsLeftover reports whether an object that a node no longer makes must stay
// for its data. It does unless Delete is both wanted and already in force.
func retainsLeftover(n *node, o *driver.Object) bool {
	was := releasedProtection(n)
	return n.Protection != nil && was != nil && holdsData(o) && (!n.Protection.Delete || !was.Delete)
}
