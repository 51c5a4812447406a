package install

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
)

// localFunction has "crossplane render" call a "purlin serve --insecure" on this machine.
func localFunction() object {
	return object{
		"apiVersion": "pkg.crossplane.io/v1",
		"kind":       "Function",
		"metadata":   object{"name": FunctionName, "annotations": object{"render.crossplane.io/runtime": "Development"}},
		"spec":       object{"package": FunctionName},
	}
}

// kindSchemas tells "crossplane render" that the catalog's kinds are installed. It has no cluster to ask, and the
// function releases nothing of a kind that has no schema. Nothing would fetch a pinned source there, so
// those kinds are left out unless a type makes them, and a Terraform object is shown with its source as it is.
func kindSchemas(c *catalog.Catalog) ([]byte, error) {
	schemas := object{}
	for _, k := range c.Kinds() {
		if k.APIVersion == graph.SourceAPIVersion && !slices.ContainsFunc(c.Types(), func(t catalog.Type) bool { return slices.Contains(t.Kinds, k) }) {
			continue
		}
		gvk := schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
		schemas[gvk.GroupKind().String()] = object{
			"type":                            "object",
			"properties":                      object{"status": object{"type": "object"}},
			"x-kubernetes-group-version-kind": []object{{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}},
		}
	}
	document, err := json.MarshalIndent(object{"openapi": "3.0.0", "components": object{"schemas": schemas}}, "", "  ")
	return append(document, '\n'), err
}
