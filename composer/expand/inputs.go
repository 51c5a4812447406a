package expand

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// chosenVariables is the parameter that holds the variables of a module that the claim chose.
const chosenVariables = "variables"

// takeInputs sorts the inputs that name a parameter. One that refers to no output is
// a given parameter like any other, so that inputs is no way round a rule.
func (x *expansion) takeInputs(e *entry, given map[string]any) (params map[string]any, wired []string) {
	t := e.infra.typ
	params = map[string]any{}
	maps.Copy(params, given)
	for _, name := range sortedKeys(e.infra.Inputs) {
		f, text, at := t.Params.Fields[name], e.infra.Inputs[name], e.path.Field("inputs", name)
		_, both := given[name]
		switch {
		case !wirable(t, name):
		case both:
			x.problems.AddKey(at, "is also given under %s; a parameter is given or wired, never both", t.Name)
		case len(ref.Parse(text).Refs()) > 0:
			wired = append(wired, name)
			x.refuseWiring(e, name, nil)
		case f.Sensitive:
			x.problems.Add(at, "is sensitive, so it cannot stand in a claim; wire it from an output")
		default:
			params[name] = f.Check(x.constantInput(e, name), at, x.visitConstant, &x.problems)
		}
	}
	return params, wired
}

// constantInput returns an input that refers to no output. A lone value of the environment keeps its type.
func (x *expansion) constantInput(e *entry, name string) any {
	var v any = e.infra.Inputs[name]
	written, _ := object(x.claim.Spec, infraField, e.key, "inputs")[name].(string)
	if r := ref.Parse(written).Alone(); r != nil && len(r.Filters) == 0 {
		if value, ok := x.constant(*r); ok && value[0] != '"' {
			convert(ref.Value(ref.Escape(string(value))), &v)
		}
	}
	return v
}

// visitConstant is visit for text whose references are filled already.
func (x *expansion) visitConstant(at claim.Path, s *schema.Schema, text string) string {
	x.checkReserved(at, formatKinds[s.Format], text)
	return text
}

// blameInputs moves the problems of parameters that are written under inputs to that place.
func (x *expansion) blameInputs(e *entry) {
	params := e.path.Field(e.infra.typ.Name)
	for i, p := range x.problems {
		if len(p.Path) <= len(params) || !slices.Equal(p.Path[:len(params)], params) {
			continue
		}
		name := p.Path[len(params)]
		if _, ok := e.infra.Inputs[name]; ok && wirable(e.infra.typ, name) {
			x.problems[i].Path = e.path.Field("inputs", name)
		}
	}
}

// wirable reports whether a parameter goes straight to the module, so that inputs may name it.
func wirable(t *catalog.Type, name string) bool {
	f := t.Params.Fields[name]
	return f != nil && f.Var != ""
}
