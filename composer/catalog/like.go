package catalog

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A likeness makes one object follow the patches on another. A patch in CUE can only add
// fields, so whatever the model has and its copy lacks is a patch.
type likeness struct {
	Object string   `json:"object"`
	Except []string `json:"except"`
	// Instead says that the model is there only to be patched, and is not sent.
	Instead bool `json:"instead"`
}

// followModels completes each object that is like another, among the node's objects and those of its stages.
func (raw rawOutput) followModels() error {
	groups := []map[string]rawObject{raw.Objects}
	for _, s := range raw.Stages {
		groups = append(groups, s.Objects)
	}
	var replaced []string
	for _, objects := range groups {
		for _, key := range sortedKeys(objects) {
			o := objects[key]
			if o.Like == nil {
				continue
			}
			model, ok := raw.Objects[o.Like.Object]
			if !ok {
				return fmt.Errorf("object %q is like %q, which is none of its siblings%s", key, o.Like.Object, hint(o.Like.Object, raw.Objects))
			}
			o.Like.fill(o.Manifest, runtime.DeepCopyJSON(model.Manifest), "")
			if o.Like.Instead {
				replaced = append(replaced, o.Like.Object)
			}
		}
	}
	for _, key := range replaced {
		delete(raw.Objects, key)
	}
	return nil
}

// fill gives v the fields that only its model has. Lists of one length are matched item by item, as CUE matches them.
func (l *likeness) fill(v, model any, at string) {
	switch v := v.(type) {
	case map[string]any:
		fields, _ := model.(map[string]any)
		for name, value := range fields {
			path := strings.TrimPrefix(at+"."+name, ".")
			switch own, set := v[name]; {
			case slices.Contains(l.Except, path):
			case set:
				l.fill(own, value, path)
			default:
				v[name] = value
			}
		}
	case []any:
		if items, _ := model.([]any); len(items) == len(v) {
			for i := range v {
				l.fill(v[i], items[i], at)
			}
		}
	}
}

// namedIn reports whether any of some objects refers to the final name of a sibling.
func namedIn(objects []graph.Object, key string) bool {
	name := ref.Ref{Path: []string{ref.ObjectRoot, key}}.String()
	return slices.ContainsFunc(objects, func(o graph.Object) bool { return strings.Contains(o.Manifest, name) })
}
