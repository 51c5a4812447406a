package edition

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

const checksumKey = "purlin-checksum"

// checksum rolls a workload when a Secret or a ConfigMap that its env comes from changes. The
// digests stay in a Secret that is named by its content, and the pods carry only that name.
//
// A job needs none, since each run has new pods. Nor does a volume, which the kubelet keeps up to date.
func checksum(n *graph.Node, _ Workload) bool {
	name := ref.Ref{Path: []string{ref.ObjectRoot, checksumKey}}.String()
	var reads []graph.Read
	var first resource.Object
	edit(n, func(p *pod) {
		own := envSources(p.spec)
		if len(own) == 0 || p.owner.Text("apiVersion") != "apps/v1" {
			return
		}
		if first == nil {
			first = p.owner
		}
		for _, r := range own {
			if !slices.Contains(reads, r) {
				reads = append(reads, r)
			}
		}
		PodTemplate(p.owner).Set(name, "metadata", "annotations", claim.AnnotationChecksum)
	})
	if first == nil {
		return false
	}
	secret := graph.Object{
		Key: checksumKey, Ref: claim.ObjectRef{APIVersion: "v1", Kind: "Secret", Name: first.Ref().Name + "-checksum"}, Naming: graph.ByContent, Checksums: reads,
		Manifest: string(ref.Marshal(map[string]any{"apiVersion": "v1", "kind": "Secret", "immutable": true, "metadata": map[string]any{
			"name": name, "labels": first.Get("metadata", "labels"), "annotations": map[string]string{"liqo.io/skip-reflection": "true"},
		}})),
	}
	// Objects are bound in order, and edit has given the node copies of its own.
	n.Objects = slices.Insert(n.Objects, slices.IndexFunc(n.Objects, func(o graph.Object) bool { return o.Naming != graph.ByContent }), secret)
	for i := range n.Stages {
		n.Stages[i].Use = append([]string{checksumKey}, n.Stages[i].Use...)
	}
	return true
}

// envSources returns what a pod's containers read at their start, from objects that are not its node's.
func envSources(spec resource.Object) (reads []graph.Read) {
	add := func(kind string, from resource.Object) {
		if name := from.Text("name"); name != "" && !strings.Contains(name, "$(") {
			reads = append(reads, graph.Read{Kind: kind, Name: name, Key: from.Text("key")})
		}
	}
	for _, c := range slices.Concat(spec.List("containers"), spec.List("initContainers")) {
		for _, e := range c.List("env") {
			add("Secret", e.Map("valueFrom", "secretKeyRef"))
			add("ConfigMap", e.Map("valueFrom", "configMapKeyRef"))
		}
		for _, e := range c.List("envFrom") {
			add("Secret", e.Map("secretRef"))
			add("ConfigMap", e.Map("configMapRef"))
		}
	}
	return reads
}
