// Package probe makes up the least claim that uses a type. Much of a type shows only once it is expanded.
package probe

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/schema"
	"github.com/purlin-dev/purlin/internal/sandboxed"
)

// Node is the id of the entry that has the type.
const Node = "infra." + probeName

// probeName is a valid name for anything.
const probeName = "probe"

const image = "example.com/probe:1.0.0"

// Expand expands a claim that gives a type its required parameters, and has an app with access to it unless that is
// empty. It wires what can be wired, from another claim, since no constraint applies to a value that is not known yet.
func Expand(c *catalog.Catalog, t catalog.Type, env catalog.Environment, access string) (*graph.Graph, error) {
	return expandWith(c, t, env, access, map[string]any{})
}

// OnPeers is Expand, with the app placed on a Liqo peer.
func OnPeers(c *catalog.Catalog, t catalog.Type, env catalog.Environment, access string) (*graph.Graph, error) {
	return expandWith(c, t, env, access, map[string]any{"placement": map[string]any{"strategy": "Remote"}})
}

func expandWith(c *catalog.Catalog, t catalog.Type, env catalog.Environment, access string, spec map[string]any) (*graph.Graph, error) {
	params, inputs := map[string]any{}, map[string]any{}
	supplied := resource.Object(env.Defaults).Map("types", t.Name)
	for name, f := range t.Params.Fields {
		switch {
		case !f.Required || supplied[name] != nil:
		case f.Var != "":
			inputs[name] = "$(infra.other." + probeName + ")"
		default:
			params[name] = example(f)
		}
	}
	spec["infra"] = map[string]any{
		probeName: map[string]any{t.Name: params, "inputs": inputs},
		"other":   map[string]any{"ref": map[string]any{"claim": "other", "key": probeName}},
	}
	if access != "" {
		spec["app"] = map[string]any{"image": image, "access": map[string]any{probeName: access}}
	}
	for {
		g, err := expandSpec(c, env, spec)
		// A policy, or the type itself, may need a parameter's value.
		name := refusedInput(err, inputs)
		if name == "" {
			return g, err
		}
		delete(inputs, name)
		params[name] = example(t.Params.Fields[name])
	}
}

// Workloads expands a claim that has an app and a job, and sets only what they require.
func Workloads(c *catalog.Catalog, env catalog.Environment) (*graph.Graph, error) {
	return expandSpec(c, env, map[string]any{
		"app":  map[string]any{"image": image},
		"jobs": map[string]any{probeName: map[string]any{"schedule": "@daily"}},
	})
}

func refusedInput(err error, inputs map[string]any) string {
	problems, _ := errors.AsType[claim.Problems](err)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if problems.Under(claim.Path{"spec", "infra", probeName, "inputs", name}) {
			return name
		}
	}
	return ""
}

func expandSpec(c *catalog.Catalog, env catalog.Environment, spec map[string]any) (*graph.Graph, error) {
	namespace := probeName
	if len(env.Namespaces) > 0 {
		namespace = strings.NewReplacer("*", probeName, "?", "x").Replace(env.Namespaces[0])
	}
	return sandboxed.Expand(c, claim.Claim{Name: probeName, Namespace: namespace, Spec: spec, Tenant: env.ExampleTenant()}, env.Name)
}

// example returns a value of the schema's type, and within its bounds. It may miss a pattern or a format.
func example(s *schema.Schema) any {
	if len(s.Enum) > 0 {
		return s.Enum[0]
	}
	switch s.Type {
	case schema.Boolean:
		return true
	case schema.Integer, schema.Number, schema.IntOrString:
		return exampleNumber(s)
	case schema.Array:
		return slices.Repeat([]any{example(s.Elem)}, s.MinLength)
	case schema.Object:
		fields := map[string]any{}
		for name, f := range s.Fields {
			if f.Required || s.ChoiceRequired && name == s.Choice[0] {
				fields[name] = example(f)
			}
		}
		return fields
	default:
		return exampleText(s)
	}
}

// exampleText returns the first of a few common shapes of text that the schema accepts.
func exampleText(s *schema.Schema) string {
	for _, text := range []string{probeName, "1Gi", "1h", "/" + probeName, "10.0.0.0/16"} {
		var problems claim.Problems
		if s.Check(text, nil, nil, &problems); len(problems) == 0 {
			return text
		}
	}
	return probeName
}

func exampleNumber(s *schema.Schema) float64 {
	switch {
	case s.Min != nil && s.Min.Exclusive:
		return math.Floor(s.Min.Value) + 1
	case s.Min != nil:
		return math.Ceil(s.Min.Value)
	case s.Max != nil:
		return math.Ceil(s.Max.Value) - 1
	}
	return 1
}
