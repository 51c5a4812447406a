// Package xrd generates the claim's API from a catalog: its
// CompositeResourceDefinition.
package xrd

import (
	"encoding/json"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Name is the name of the definition, and of the Composition that it defaults to.
const Name = claim.Plural + "." + claim.Group

// Generate returns the CompositeResourceDefinition for a catalog.
//
// It carries no defaults: the API server would freeze them into stored claims,
// where an environment's defaults could no longer reach.
func Generate(c *catalog.Catalog) resource.Object {
	root := extv1.JSONSchemaProps{
		Type:        "object",
		Description: "An app and the infrastructure that it needs, released in dependency order.",
		Properties:  map[string]extv1.JSONSchemaProps{"spec": structural(expand.Schema(c), 0), "status": statusSchema()},
	}
	return asObject(map[string]any{
		"apiVersion": "apiextensions.crossplane.io/v2",
		"kind":       "CompositeResourceDefinition",
		"metadata":   map[string]any{"name": Name},
		"spec": map[string]any{
			"scope":                 "Namespaced",
			"group":                 claim.Group,
			"names":                 extv1.CustomResourceDefinitionNames{Kind: claim.Kind, Plural: claim.Plural, ShortNames: []string{"awi"}},
			"defaultCompositionRef": map[string]any{"name": Name},
			"versions": []any{map[string]any{
				"name":          claim.Version,
				"served":        true,
				"referenceable": true,
				"schema":        extv1.CustomResourceValidation{OpenAPIV3Schema: &root},
				"additionalPrinterColumns": []extv1.CustomResourceColumnDefinition{
					{Name: "Phase", Type: "string", JSONPath: ".status.phase"},
					{Name: "Catalog", Type: "string", JSONPath: ".status.catalogVersion"},
					{Name: "Message", Type: "string", JSONPath: ".status.message"},
				},
			}},
		},
	})
}

func asObject(v any) resource.Object {
	var o resource.Object
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &o)
	}
	if err != nil {
		panic(err) // v is plain data.
	}
	return o
}
