package claimfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// optOut is the label or annotation by which an object keeps its ${NAME}.
const optOut = "kustomize.toolkit.fluxcd.io/substitute"

// variables are those of a Kustomization's postBuild.
type variables map[string]string

// lookup drops a value's newlines, as Flux does.
func (vs variables) lookup(name string) (string, bool) {
	value, set := vs[name]
	return strings.ReplaceAll(value, "\n", ""), set
}

// substitute fills variables as Flux does: not in the file, but in the object
// written out again as YAML, which has lost its comments and needless quotes.
// Without variables it changes nothing, as a Kustomization without any does not.
func (vs variables) substitute(object map[string]any) (map[string]any, claim.Problems) {
	if o := resource.Object(object); len(vs) == 0 || o.Label(optOut) == "disabled" || o.Annotation(optOut) == "disabled" {
		return object, nil
	}
	text, _ := yaml.Marshal(object) // It was decoded from JSON.
	filled, err := envsubst.Eval(string(text), vs.lookup)
	if err != nil {
		return nil, vs.blame(object, err)
	}
	var result map[string]any
	if err := yaml.Unmarshal([]byte(filled), &result); err != nil {
		return nil, claim.Problems{{Message: "is not valid YAML once its variables are filled; put quotes in a value that YAML would not read as text"}}
	}
	return result, nil
}

// blame places an error of envsubst, which knows no lines, at each value that fails by itself.
func (vs variables) blame(object map[string]any, err error) claim.Problems {
	const message = "Flux cannot fill its variables: %v; give each with --var, or write $${ for a ${ that is to stay"
	var problems claim.Problems
	var walk func(v any, path claim.Path)
	walk = func(v any, path claim.Path) {
		switch v := v.(type) {
		case string:
			if _, err := envsubst.Eval(v, vs.lookup); err != nil {
				problems.Add(path, message, err)
			}
		case []any:
			for i, item := range v {
				walk(item, path.Index(i))
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(v[key], path.Field(key))
			}
		}
	}
	if walk(object, nil); problems == nil {
		problems.Add(nil, message, err)
	}
	return problems
}
