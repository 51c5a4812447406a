package catalog

import (
	"cmp"
	"errors"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// CUE does not close a struct that embeds a definition, at any depth. A
// misspelt floor or sensitive would then be a safeguard that silently is not
// there, so the keys are checked here.

func onlyFields(v cue.Value, known ...string) error {
	return eachField(v, func(name string, v cue.Value) error {
		if slices.Contains(known, name) {
			return nil
		}
		return faultAt(v, "unknown field%s", suggest.Hint(name, known))
	})
}

// entriesFit checks each entry of a catalog's types or environments against its definition.
func entriesFit(catalog cue.Value, section string) error {
	shape := shapeOf(catalog, section)
	return eachField(field(catalog, section), func(_ string, v cue.Value) error { return cmp.Or(fits(v, shape), conditionsFit(v, shape)) })
}

func shapeOf(catalog cue.Value, section string) cue.Value {
	return field(catalog.LookupPath(definition("shapes")), section)
}

// conditionsFit checks the keys that an entry has under a condition, which may not hold yet.
func conditionsFit(v, shape cue.Value) error {
	known := fieldsOf(shape)
	for _, c := range conditionsOf(v) {
		for _, f := range declaredIn(c.Value) {
			if _, ok := known[labelOf(f)]; !ok && labelOf(f) != "" && !isHelper(f) {
				return plain(cueerrors.Newf(f.Pos(), "%s.%s: unknown field%s", v.Path(), labelOf(f), hint(labelOf(f), known)))
			}
		}
	}
	return nil
}

// templateFits checks a template's keys. It may have fields for its own use, so only a near miss is refused.
func templateFits(v cue.Value) error {
	for _, f := range declaredIn(textsOf(v)...) {
		name := labelOf(f)
		if near := suggest.Nearest(name, []string{"kinds", "routeKinds", "input", "output"}); near != "" && near != name && !isHelper(f) {
			return faultAt(v, "has the unknown field %s; did you mean %q?", name, near)
		}
	}
	return nil
}

func fieldsOf(shape cue.Value) map[string]cue.Value {
	known := map[string]cue.Value{}
	for it, err := shape.Fields(cue.Optional(true)); err == nil && it.Next(); {
		known[it.Selector().Unquoted()] = it.Value()
	}
	return known
}

func fits(v, shape cue.Value) error {
	if v.IncompleteKind() == cue.ListKind {
		var errs []error
		for it, err := v.List(); err == nil && it.Next(); {
			errs = append(errs, fits(it.Value(), shape.LookupPath(cue.MakePath(cue.AnyIndex))))
		}
		return errors.Join(errs...)
	}
	if v.IncompleteKind() != cue.StructKind || shape.IncompleteKind() != cue.StructKind || v.Err() != nil {
		return nil //nolint:nilerr // Validation reports that error, with its place.
	}
	known := fieldsOf(shape)
	others := shape.LookupPath(cue.MakePath(cue.AnyString))
	return eachField(v, func(name string, v cue.Value) error {
		if f, ok := known[name]; ok {
			return fits(v, f)
		}
		if others.Exists() {
			return fits(v, others)
		}
		if len(known) == 0 {
			return nil // The shape is {...}.
		}
		return faultAt(v, "unknown field%s", hint(name, known))
	})
}

// checkParameterNames checks the parts of a type that refer to its parameters by name.
func (t *Type) checkParameterNames(v cue.Value) error {
	known, setBy := writtenFields(field(v, "vars")), map[string]string{}
	for name, f := range t.Params.Fields {
		if known[name] = true; f.Var != "" {
			known[f.Var], setBy[f.Var] = true, name
		}
	}
	var errs []error
	for it, err := field(v, "vars").Fields(); err == nil && it.Next(); {
		name := it.Selector().Unquoted()
		if known[name] = true; setBy[name] != "" {
			errs = append(errs, faultAt(it.Value(), "would override the parameter %s; remove one of the two, as catalog import --only does", setBy[name]))
		}
	}
	for it, err := field(v, "replaces").Fields(); err == nil && it.Next(); {
		if name := it.Selector().Unquoted(); !known[name] {
			errs = append(errs, faultAt(it.Value(), "names no parameter or variable%s", hint(name, known)))
		}
	}
	return errors.Join(append(errs, t.checkOwnDefaults(v.LookupPath(definition("defaults"))))...)
}

// writtenFields returns the labels in a struct's text, so also those under a condition that does not hold yet.
func writtenFields(v cue.Value) map[string]bool {
	names := map[string]bool{}
	for _, c := range conjuncts(v) {
		if source := c.Source(); source != nil {
			ast.Walk(source, func(n ast.Node) bool {
				if f, ok := n.(*ast.Field); ok && n != source {
					name, _, _ := ast.LabelName(f.Label)
					names[name] = true
					return false
				}
				return true
			}, nil)
		}
	}
	delete(names, "") // A computed label has no name.
	return names
}

// checkOwnDefaults checks the #defaults of an imported type. To CUE, a misspelt
// one is a new parameter, and one that is out of range is no default at all.
func (t *Type) checkOwnDefaults(v cue.Value) error {
	if !v.Exists() {
		return nil
	}
	offered := slices.DeleteFunc(t.Params.FieldNames(), func(name string) bool { return t.Params.Fields[name].Var == "" })
	return eachField(v, func(name string, v cue.Value) error {
		if !slices.Contains(offered, name) {
			return faultAt(v, "names no parameter%s", suggest.Hint(name, offered))
		}
		var ps claim.Problems
		if value := concrete(v); value != nil {
			t.Params.Fields[name].Check(value, nil, nil, &ps)
		}
		if len(ps) > 0 {
			return faultAt(v, "%s", ps[0].Message)
		}
		return nil
	})
}
