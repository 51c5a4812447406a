package expand

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// labelPlaces lists where a manifest has labels: its own, and those of what its controller makes of it. A place counts
// if the manifest's apiVersion starts with group, and it has the field at when.
// The templates of a StatefulSet's volumes cannot change, and are left out.
var labelPlaces = []struct{ group, when, labels string }{
	{"", "metadata", "metadata.labels"},
	{"", "spec.template.spec.containers", "spec.template.metadata.labels"},
	{"batch/", "spec.jobTemplate", "spec.jobTemplate.metadata.labels"},
	{"batch/", "spec.jobTemplate.spec.template", "spec.jobTemplate.spec.template.metadata.labels"},
	{"infra.contrib.fluxcd.io/", "spec.runnerPodTemplate", "spec.runnerPodTemplate.metadata.labels"},
	{"infra.contrib.fluxcd.io/", "spec.writeOutputsToSecret", "spec.writeOutputsToSecret.labels"},
	{"kustomize.toolkit.fluxcd.io/", "spec", "spec.commonMetadata.labels"},
}

// label puts the Namespace's chosen labels on all of a node's objects. No selector has
// them, so they may change. Graphs share a template's output, so the node gets copies.
func (x *expansion) label(e *entry) {
	if len(x.env.Labels) == 0 || e.node.Kind.IsShared() {
		return
	}
	for _, key := range sortedKeys(x.env.Labels) {
		if own, ok := object(x.written(e), "labels")[key]; ok && own != x.env.Labels[key] {
			x.problems.AddKey(e.path.Field("labels", key), "comes from the Namespace in environment %s; remove it", x.env.Name)
		}
	}
	n := e.node
	before := manifestBytes(n.Objects, n.Stages)
	n.Objects, n.Stages = x.labelled(n.Objects), x.labelledStages(n.Stages)
	x.size += 2 * (manifestBytes(n.Objects, n.Stages) - before)
	for _, o := range n.Objects {
		x.checkSize(e, o)
	}
	n.Earlier = slices.Clone(n.Earlier)
	for i, earlier := range n.Earlier {
		n.Earlier[i].Objects, n.Earlier[i].Stages = x.labelled(earlier.Objects), x.labelledStages(earlier.Stages)
	}
}

func manifestBytes(objects []graph.Object, stages []graph.Stage) (size int) {
	for _, o := range objects {
		size += len(o.Manifest)
	}
	for _, s := range stages {
		size += manifestBytes(s.Objects, nil)
	}
	return size
}

func (x *expansion) labelledStages(stages []graph.Stage) []graph.Stage {
	stages = slices.Clone(stages)
	for i := range stages {
		stages[i].Objects = x.labelled(stages[i].Objects)
	}
	return stages
}

func (x *expansion) labelled(objects []graph.Object) []graph.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		var m resource.Object
		dec := json.NewDecoder(strings.NewReader(o.Manifest))
		dec.UseNumber()
		_ = dec.Decode(&m) // The catalog encoded it.
		for _, place := range labelPlaces {
			if !strings.HasPrefix(o.Ref.APIVersion, place.group) || m.Get(strings.Split(place.when, ".")...) == nil {
				continue
			}
			for key, value := range x.env.Labels {
				m.Set(value, append(strings.Split(place.labels, "."), key)...)
			}
		}
		objects[i].Manifest = string(ref.Marshal(m))
	}
	return objects
}
