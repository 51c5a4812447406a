package install

import (
	"strings"

	"github.com/purlin-dev/purlin/function"
)

func functionMetadata() object {
	m := metadata("Function", FunctionName, "Releases an app and its infrastructure in dependency order.")
	m["spec"].(object)["capabilities"] = []string{"composition"}
	return m
}

// inputCRD describes function.Input to tools that validate Compositions. No such object is ever stored.
func inputCRD() object {
	group, version, _ := strings.Cut(function.InputAPIVersion, "/")
	singular := strings.ToLower(function.InputKind)
	text := func(description string) object { return object{"type": "string", "description": description} }
	return object{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   object{"name": singular + "s." + group},
		"spec": object{
			"group": group,
			"scope": "Namespaced",
			"names": object{"kind": function.InputKind, "singular": singular, "plural": singular + "s"},
			"versions": []any{object{
				"name": version, "served": true, "storage": true,
				"schema": object{"openAPIV3Schema": object{
					"type":        "object",
					"description": "What a Composition gives the function.",
					"properties": object{
						"apiVersion":  object{"type": "string"},
						"kind":        object{"type": "string"},
						"metadata":    object{"type": "object"},
						"environment": text("The environment of namespaces that the catalog gives none."),
						"version":     text("The catalog's version, for the status of each claim."),
						"catalog": object{
							"type":                 "object",
							"description":          "A catalog, in place of the built-in one.",
							"additionalProperties": text("The text of the CUE file at this path."),
						},
					},
				}},
			}},
		},
	}
}
