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

// refusedAnnotation is Crossplane's mark on an object whose deletion it has ever denied.
const refusedAnnotation = "usage.crossplane.io/deletion-attempt-with-policy"

// retire drops what is obsolete, and returns the Usages to send.
//
// A Usage does not order a removal that comes from an edit, since dropping one
// releases it at once. So that is staged here: a dependant is dropped and seen
// to be gone, then its Usage, and only then what it used.
func (r *reconciler) retire() map[string]usage {
	objects := make([]*driver.Object, 0, len(r.sent)+len(r.leaving))
	for _, o := range r.sent {
		objects = append(objects, o.Object)
	}
	for key, o := range r.leaving {
		if r.sent[key] == nil {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b *driver.Object) int { return strings.Compare(a.Key, b.Key) })
	byNode := make(map[string][]*driver.Object, len(r.nodes))
	for _, o := range objects {
		byNode[o.Record.Node] = append(byNode[o.Record.Node], o)
	}
	edges := r.edges(objects)
	for _, stableID := range sortedKeys(byNode) {
		if r.byStableID[stableID] == nil {
			r.removed = append(r.removed, r.remove(stableID, byNode[stableID], edges))
		}
	}

	usages := r.wantedUsages(objects, byNode, edges)
	for _, o := range objects {
		if r.sent[o.Key] == nil {
			r.watch(o)
			continue
		}
		if !r.sent[o.Key].obsolete {
			continue
		}
		// An object that takes time to go is first listed in a status that we have
		// read back. Otherwise one failed status write would lose sight of it.
		listed := !o.Record.Anchors() || slices.Contains(r.prior.Removing, o.Ref)
		if r.watch(o); r.drain(o) && listed && r.composed(o) && !r.inUse(o) {
			delete(r.sent, o.Key)
		}
	}
	return usages
}

// inUse goes by the Usages themselves where another claim may hold one, since Crossplane's label can be wrong both
// ways. It comes a moment after a Usage. And it stays when the last two go at once: each leaves it to the other.
// If we miss a Usage, Crossplane refuses the deletion and notes that on the object, and then the label decides.
func (r *reconciler) inUse(o *driver.Object) bool {
	labelled := o.Live.Label(claim.LabelInUse) != ""
	switch n := r.byStableID[o.Record.Node]; {
	case r.usageOf(o), labelled && o.Live.Annotation(refusedAnnotation) != "":
		return true
	case n != nil && !r.byID[graph.EntryOf(n.ID)].isShared():
		return labelled
	case !mayBeUsed(o):
		return false
	}
	usages, answered := r.usagesOn(o)
	return !answered || len(usages) > 0
}

// mayBeUsed reports whether the Usages on an object are worth asking for: it has the label, or it holds data.
func mayBeUsed(o *driver.Object) bool {
	return o.Live.Label(claim.LabelInUse) != "" || o.Record.Protection != nil
}

// usageOf reports whether one of the claim's Usages names an object.
func (r *reconciler) usageOf(o *driver.Object) bool {
	for _, u := range r.usages {
		if u.of.Name == o.Ref.Name && u.of.Namespace == "" && driver.Is(u.of.ObjectRef, o.Ref) {
			return true
		}
	}
	return false
}

func (r *reconciler) watch(o *driver.Object) {
	if o.Record.Anchors() {
		r.removing = append(r.removing, o.Ref)
	}
	// What another claim uses, or what fails to go, may stay for days.
	r.moving = r.moving || r.byStableID[o.Record.Node] != nil
}

// usagesOn returns the Usages that name an object: all in this namespace, and those of claims in others.
func (v *view) usagesOn(o *driver.Object) (usages []resource.Object, answered bool) {
	here, listed := v.List(usageKind, nil)
	elsewhere, answered := v.ListCluster(usageKind, map[string]string{claim.LabelOfNamespace: v.namespace})
	return slices.DeleteFunc(slices.Concat(here, elsewhere), func(live resource.Object) bool {
		of := readUsage(live).of
		return driver.KeyOf(of.ObjectRef) != o.Key || cmp.Or(of.Namespace, live.Text("metadata", "namespace"), v.namespace) != v.namespace
	}), listed && answered
}
