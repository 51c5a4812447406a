// Package edition holds the built-in defaults that came after the first
// release, and decides when they reach a workload.
//
// Templates go on giving what they always gave, which is edition zero. Each
// later default is a row that edits the pods in a template's output, so it costs
// no CUE, and also reaches a catalog that carries an older library. [Apply] puts
// every edition of a node in its graph, and [Select] picks the one to release.
package edition

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Latest is the edition that a new or changed workload gets.
const Latest = 1

// Inheritance is the edition in which a container first takes the main one's env.
const Inheritance = 1

// defaults lists each default with the edition that brought it. Clusters run
// what a released edition gives, so a new default, or a fix to one, is a new row
// in a new edition.
var defaults = []struct {
	since int
	// apply edits a node, and reports whether that changed it.
	apply func(*graph.Node, Workload) bool
}{
	{1, eachPod(drain)},
	{Inheritance, when(hasHeirs, eachPod(inherit))},
	{1, eachPod(verbatim)},
	{1, when(isReadOnlyLikeApp, eachPod(scratch))},
	{1, checksum},
	{1, dropUnfilledCertificates},
}

func eachPod(apply func(Workload, *pod)) func(*graph.Node, Workload) bool {
	return func(n *graph.Node, w Workload) bool { return edit(n, func(p *pod) { apply(w, p) }) }
}

// when limits a default to some entries, so that the pods of the rest are not decoded for it.
func when(applies func(Workload) bool, apply func(*graph.Node, Workload) bool) func(*graph.Node, Workload) bool {
	return func(n *graph.Node, w Workload) bool { return applies(w) && apply(n, w) }
}

// A Workload is what the defaults need to know of a claim's entry.
type Workload struct {
	// Spec is the entry, with all that it inherits.
	Spec resource.Object
	// App is the entry that it inherits from, if any.
	App resource.Object
	// Heirs holds the own env of the sidecars and init containers that take the main container's, by name.
	Heirs map[string]map[string]any
	// Since is the first edition that gives all that the entry asks for by name. It runs in no earlier one.
	Since int
}

// A pod is the pod template of one object, for a default to edit.
type pod struct {
	// owner is the whole manifest, and spec the pod's spec inside it.
	owner, spec resource.Object
	// data holds the text of the node's Secrets and ConfigMaps by object key, as the
	// edition before has it. Several pods share it, so edits go to nextData.
	data, nextData map[string]map[string]string
}

// Apply brings a node from edition zero to the latest, and keeps the earlier ones in it.
func Apply(n *graph.Node, w Workload) {
	for n.Edition < Latest {
		n.Edition++
		before := graph.Edition{Until: n.Edition, Objects: n.Objects, Stages: n.Stages}
		changed := false
		for _, d := range defaults {
			if d.since == n.Edition {
				changed = d.apply(n, w) || changed
			}
		}
		if changed && n.Edition > w.Since {
			n.Earlier = append(n.Earlier, before)
		}
	}
}

// EditPods passes the spec of each of a node's pods to fn, before any edition is applied.
func EditPods(n *graph.Node, fn func(spec resource.Object)) { edit(n, func(p *pod) { fn(p.spec) }) }

// edit passes each of a node's pods to fn, and reports whether that changed any.
// Graphs share a template's output, so the node gets copies.
func edit(n *graph.Node, fn func(*pod)) (changed bool) {
	data, nextData := map[string]map[string]string{}, map[string]map[string]string{}
	for _, o := range n.Objects {
		data[o.Key], nextData[o.Key] = o.Data, maps.Clone(o.Data)
	}
	edited := func(objects []graph.Object) []graph.Object {
		objects = slices.Clone(objects)
		for i, o := range objects {
			if !strings.Contains(o.Manifest, `"containers":`) {
				continue
			}
			owner := decode(o.Manifest)
			if spec := PodTemplate(owner).Map("spec"); spec != nil {
				fn(&pod{owner: owner, spec: spec, data: data, nextData: nextData})
				objects[i].Manifest = string(ref.Marshal(owner))
				changed = changed || objects[i].Manifest != o.Manifest
			}
		}
		return objects
	}
	objects, stages := edited(n.Objects), slices.Clone(n.Stages)
	for i := range stages {
		stages[i].Objects = edited(stages[i].Objects)
	}
	for i, o := range objects {
		objects[i].Data = nextData[o.Key]
		changed = changed || !maps.Equal(o.Data, nextData[o.Key])
	}
	if changed {
		n.Objects, n.Stages = objects, stages
	}
	return changed
}

// decode keeps numbers as they are spelt, so that a manifest that no default edits comes back the same.
func decode(manifest string) resource.Object {
	var o resource.Object
	d := json.NewDecoder(strings.NewReader(manifest))
	d.UseNumber()
	_ = d.Decode(&o) // A graph's manifests were encoded from maps.
	return o
}

// PodTemplate returns the template of the pods that an object makes, or nil.
func PodTemplate(o resource.Object) resource.Object {
	if job := o.Map("spec", "jobTemplate"); job != nil {
		o = job
	}
	return o.Map("spec", "template")
}

// Select returns a node in the edition to release: the oldest, from the one that
// it was released with, that leaves what runs as it is. If there is none, its pods
// change anyway, and it gets the latest. released is Latest for a new node.
func Select(n *graph.Node, released int, keeps func(*graph.Node) bool) *graph.Node {
	for edition := max(released, 0); edition < n.Edition; edition++ {
		if earlier := n.At(edition); keeps(earlier) {
			return earlier
		}
	}
	return n
}
