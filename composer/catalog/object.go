package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// rawObject is std.#Object.
type rawObject struct {
	Manifest map[string]any          `json:"manifest"`
	Role     graph.Role              `json:"role"`
	Named    graph.Naming            `json:"named"`
	Health   *graph.Health           `json:"health"`
	Like     *likeness               `json:"like"`
	Generate map[string]graph.Random `json:"generate"`

	Unreported []string `json:"unreported"`
	Stateless  *bool    `json:"stateless"`
}

// finishObjects returns a node's objects with those named by content first,
// since the others refer to their names.
func finishObjects(raw map[string]rawObject, labels map[string]string) ([]graph.Object, error) {
	var objects []graph.Object
	for _, key := range sortedKeys(raw) {
		o, err := raw[key].finish(key, labels)
		if err != nil {
			return nil, fmt.Errorf("object %q %w", key, err)
		}
		objects = append(objects, o)
	}
	rank := func(o graph.Object) int {
		return slices.Index([]bool{o.Naming == graph.ByContent, o.Ref.Kind == "ServiceAccount", o.Role != "", true}, true)
	}
	slices.SortStableFunc(objects, func(a, b graph.Object) int { return rank(a) - rank(b) })
	return objects, nil
}

func (raw rawObject) finish(key string, labels map[string]string) (graph.Object, error) {
	o := graph.Object{Key: key, Role: raw.Role, Naming: raw.Named, Health: raw.Health, Generate: raw.Generate, Unreported: raw.Unreported}
	m, metadata := raw.Manifest, object(raw.Manifest, "metadata")
	o.Ref.APIVersion, _ = m["apiVersion"].(string)
	o.Ref.Kind, _ = m["kind"].(string)
	o.Ref.Name, _ = metadata["name"].(string)
	switch {
	case o.Ref.APIVersion == "" || o.Ref.Kind == "" || o.Ref.Name == "":
		return o, errors.New("needs apiVersion, kind and metadata.name")
	case strings.Contains(o.Ref.Name, "$("):
		return o, errors.New("has a reference in its name")
	case metadata["namespace"] != nil:
		return o, errors.New("sets metadata.namespace; leave it out, and it is the claim's")
	case o.Ref.Kind == "Secret" && o.Naming != graph.ByContent && len(o.Generate) == 0:
		return o, errors.New(`is a Secret, so it needs named: "Content" or generate; the values of any other object are kept in an annotation`)
	}
	if o.Health != nil {
		if err := health.IsRule(o.Health.Healthy, o.Health.Failed); err != nil {
			return o, fmt.Errorf("has a bad health rule: %w", err)
		}
	}

	o.Autoscaled = o.Ref.APIVersion == "apps/v1" && (o.Ref.Kind == "Deployment" || o.Ref.Kind == "StatefulSet") && object(m, "spec")["replicas"] == nil

	if object(metadata, "labels") == nil {
		metadata["labels"] = map[string]any{}
	}
	for k, v := range labels {
		object(metadata, "labels")[k] = v
	}
	if o.Naming != "" {
		metadata["name"] = ref.Ref{Path: []string{ref.ObjectRoot, key}}.String()
	}
	if o.Naming == graph.ByContent {
		if err := takeData(&o, m); err != nil {
			return o, err
		}
	}
	if len(o.Generate) > 0 {
		if err := markGenerated(o, m); err != nil {
			return o, err
		}
	}
	o.Manifest = string(ref.Marshal(m))
	return o, nil
}

// takeData moves the text of a Secret or a ConfigMap out of its manifest.
func takeData(o *graph.Object, m map[string]any) error {
	from, other := "data", "binaryData"
	if o.Ref.Kind == "Secret" {
		from, other = "stringData", "data"
	}
	if (o.Ref.Kind != "Secret" && o.Ref.Kind != "ConfigMap") || m[other] != nil {
		return errors.New("is named by content, so it must be a Secret with stringData or a ConfigMap with data")
	}
	o.Data = map[string]string{}
	for k, v := range object(m, from) {
		text, ok := v.(string)
		if !ok {
			return fmt.Errorf("has %s.%s, which is not text", from, k)
		}
		o.Data[k] = text
	}
	delete(m, from)
	m["immutable"] = true
	return nil
}
