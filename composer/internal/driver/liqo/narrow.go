package liqo

import (
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// narrowingEdition is the edition from which pods follow an offloading that is not their claim's.
const narrowingEdition = 1

var _ driver.Amender = Driver{}

// Amend keeps pods from the peers that lack the namespace, which the scheduler does not know. The template does that
// for the claim's own offloading, but another's can only be read here. Either way a new selector is a new revision.
func (Driver) Amend(v driver.View, n *graph.Node, o *driver.Object) {
	if len(n.Peers) == 0 || n.Edition < narrowingEdition || !o.Record.Anchors() || !usesOthersOffloading(v) {
		return
	}
	m := o.Decode()
	affinity := nodeSelector(m)
	if affinity == nil {
		return
	}
	live := offloading(v)
	var terms []any
	// A run's pods cannot change. Nor does an offloading that has gone say anything new.
	if was := v.Existing(o.Ref); was != nil && (live == nil || o.Record.Naming == graph.ByRun) {
		terms, _ = nodeSelector(was.Decode())["nodeSelectorTerms"].([]any)
	} else {
		terms = narrow(affinity.List("nodeSelectorTerms"), live.List("spec", "clusterSelector", "nodeSelectorTerms"))
	}
	if len(terms) > 0 && !reflect.DeepEqual(affinity["nodeSelectorTerms"], terms) {
		affinity["nodeSelectorTerms"] = terms
		o.Manifest = string(ref.Marshal(m))
	}
}

func usesOthersOffloading(v driver.View) bool {
	o := v.Graph().Node(graph.Offloading)
	return o != nil && o.Kind == graph.SharedOffloading
}

func nodeSelector(m resource.Object) resource.Object {
	return edition.PodTemplate(m).Map("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
}

// narrow joins each of a pod's terms that selects virtual nodes with each term of an offloading. An offloading
// with none selects every peer, and an empty one no peer.
func narrow(own, offloaded []resource.Object) (terms []any) {
	offloaded = slices.DeleteFunc(slices.Clone(offloaded), func(t resource.Object) bool {
		return len(t.List("matchExpressions"))+len(t.List("matchFields")) == 0
	})
	for _, term := range own {
		if len(offloaded) == 0 || !slices.ContainsFunc(term.List("matchExpressions"), func(r resource.Object) bool {
			return r.Text("key") == "liqo.io/type" && r.Text("operator") == "In"
		}) {
			terms = append(terms, map[string]any(term))
			continue
		}
		for _, other := range offloaded {
			terms = append(terms, both(term, other))
		}
	}
	return terms
}

// both returns a term with the requirements of two. A placement that repeats the offloading's selector stays as it is.
func both(term, other resource.Object) map[string]any {
	joined := map[string]any{}
	for _, field := range []string{"matchExpressions", "matchFields"} {
		all, _ := term[field].([]any)
		for _, r := range other.List(field) {
			if !slices.ContainsFunc(all, func(had any) bool { return reflect.DeepEqual(had, map[string]any(r)) }) {
				all = append(slices.Clip(all), map[string]any(r))
			}
		}
		if len(all) > 0 {
			joined[field] = all
		}
	}
	return joined
}
