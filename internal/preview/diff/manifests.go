package diff

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// A manifest is one of a node's objects, made fit to compare and to show.
type manifest struct {
	graph.Object
	// stage names the stage that it exists for, if any.
	stage  string
	fields resource.Object
}

func (m manifest) key() [3]string { return [3]string{m.stage, m.Key, m.Ref.Kind} }

// oneReference matches a value that says nothing but where it comes from.
var oneReference = regexp.MustCompile(`^\$\([\w.|-]+\)$`)

// manifests returns the objects of a node and then of its stages, with no reference filled in,
// so that neither an output nor a digest of a Secret is in them. A Secret's text is masked: it
// may hold what the catalog or a --var put there.
func manifests(n *graph.Node) ([]manifest, error) {
	var all []manifest
	for _, stage := range slices.Concat([]graph.Stage{{Objects: n.Objects}}, n.Stages) {
		for _, o := range stage.Objects {
			m, data, err := composer.Fill(o, func(string, string) json.RawMessage { return nil })
			if err != nil {
				return nil, err
			}
			for key, text := range data {
				m.Set(text, "data", key)
			}
			for key, v := range m.Map("data") {
				if o.Ref.Kind == "Secret" && !oneReference.MatchString(m.Text("data", key)) {
					m.Set(fielddiff.Hide(v), "data", key)
				}
			}
			m.Set(o.Ref.Name, "metadata", "name")
			delete(m.Map("metadata", "labels"), claim.LabelNode) // MovedFrom says that once.
			if o.Health != nil {
				m["health"] = map[string]any{"healthy": o.Health.Healthy, "failed": o.Health.Failed}
			}
			all = append(all, manifest{Object: o, stage: stage.Name, fields: m})
		}
	}
	for _, m := range all {
		dropPlumbing(m.pod())
	}
	nameFiles(all)
	for _, m := range all {
		fielddiff.Exact(map[string]any(m.fields))
	}
	return all, nil
}

// pod returns the spec of the pods that the object makes, or nil.
func (m manifest) pod() resource.Object {
	if job := m.fields.Map("spec", "jobTemplate"); job != nil {
		return job.Map("spec", "template", "spec")
	}
	return m.fields.Map("spec", "template", "spec")
}

func containers(pod resource.Object) []resource.Object {
	return slices.Concat(pod.List("containers"), pod.List("initContainers"))
}

// dropPlumbing removes each variable that a container takes, under the same name,
// from its node's own Secret. That Secret's fields say the same, and say it better.
func dropPlumbing(pod resource.Object) {
	for _, c := range containers(pod) {
		env, _ := c["env"].([]any)
		c["env"] = slices.DeleteFunc(env, func(item any) bool {
			m, _ := item.(map[string]any)
			from := resource.Object(m).Map("valueFrom", "secretKeyRef")
			return from.Text("name") == "$(object.env)" && from["key"] == m["name"]
		})
		if len(c.List("env")) == 0 {
			delete(c, "env")
		}
	}
}

// nameFiles puts the path that a file is mounted at in place of its key, which is only a number.
func nameFiles(all []manifest) {
	data := map[string]resource.Object{}
	for _, m := range all {
		data["$(object."+m.Key+")"] = m.fields.Map("data")
	}
	paths := map[[2]string]string{}
	for _, m := range all {
		sources := map[string]string{}
		for _, v := range m.pod().List("volumes") {
			sources[v.Text("name")] = v.Text("configMap", "name") + v.Text("secret", "secretName")
		}
		for _, c := range containers(m.pod()) {
			for _, mount := range c.List("volumeMounts") {
				source, key, path := sources[mount.Text("name")], mount.Text("subPath"), mount.Text("mountPath")
				if files := data[source]; files[key] != nil && files[path] == nil {
					files[path], paths[[2]string{source, key}] = files[key], path
					delete(files, key)
				}
				if named, ok := paths[[2]string{source, key}]; ok {
					mount["subPath"] = named
				}
			}
		}
	}
}
