package expand

import (
	"fmt"
	"maps"

	"github.com/distribution/reference"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// newText sorts a value by how it must reach the pod.
func newText(s string) catalog.Text {
	if len(ref.Parse(s).Refs()) > 0 {
		return catalog.Text{Bound: s}
	}
	return catalog.Text{Value: &s}
}

// withEnvList returns a container with its env as a list.
func withEnvList(container map[string]any) map[string]any {
	env := object(container, "env")
	list := []catalog.EnvVar{}
	for _, name := range ref.EnvOrder(env) {
		value, _ := env[name].(string)
		list = append(list, newEnvVar(name, value))
	}
	out := maps.Clone(container)
	out["env"] = list
	return out
}

func newEnvVar(name, value string) catalog.EnvVar {
	r := ref.Parse(value).Alone()
	if r == nil || r.Root() == infraField || r.Root() == graph.Identity || len(r.Filters) > 0 {
		return catalog.EnvVar{Name: name, Text: newText(value)}
	}
	if r.Root() == podRoot {
		return catalog.EnvVar{Name: name, ValueFrom: map[string]map[string]string{"fieldRef": {"fieldPath": podFields[r.Path[1]]}}}
	}
	kind, object, key := r.Key()
	source := map[string]string{"Secret": "secretKeyRef", "ConfigMap": "configMapKeyRef"}[kind]
	return catalog.EnvVar{Name: name, ValueFrom: map[string]map[string]string{source: {"name": object, "key": key}}}
}

func fileList(files map[string]any) []catalog.File {
	list := []catalog.File{}
	for i, path := range sortedKeys(files) {
		content, _ := files[path].(string)
		list = append(list, catalog.File{Path: path, Key: fmt.Sprintf("file-%d", i), Text: newText(content)})
	}
	return list
}

// forEditions returns what the built-in defaults need to know of a workload or a job.
func forEditions(e *entry) edition.Workload {
	w := edition.Workload{Spec: e.data, Heirs: map[string]map[string]any{}}
	for _, group := range []string{"sidecars", "initContainers"} {
		// A library whose containers cannot refuse to inherit must not have them do so.
		if s := e.schema.Fields[group]; s == nil || s.Elem == nil || s.Elem.Fields["inherit"] == nil {
			continue
		}
		for name := range object(e.data, group) {
			c := object(e.data, group, name)
			image, _ := c["image"].(string)
			if c["inherit"] == true || c["inherit"] == nil && (image == "" || repositoryOf(image) == repositoryOf(e.pods.Image)) {
				w.Heirs[name] = object(c, "env")
			}
			if c["inherit"] == true {
				w.Since = edition.Inheritance
			}
		}
	}
	return w
}

// repositoryOf returns an image without its tag and digest.
func repositoryOf(image string) string {
	if named, err := reference.ParseNormalizedNamed(image); err == nil {
		return named.Name()
	}
	return image
}
