package catalog

import (
	"strings"

	"cuelang.org/go/cue/ast"
)

// An evaluated value shows nothing of what stands under a condition that does not
// hold yet, so these functions read the text.

// fieldsIn returns the fields that a struct's text declares, under whatever condition.
func fieldsIn(text ast.Node) []*ast.Field {
	var fields []*ast.Field
	ast.Walk(text, func(n ast.Node) bool {
		f, ok := n.(*ast.Field)
		if ok {
			fields = append(fields, f)
		}
		return !ok
	}, nil)
	return fields
}

// labelOf returns a field's name, which is empty for a pattern or a computed label.
func labelOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}

// isHelper reports whether a field is hidden or a definition, and so no part of the data.
func isHelper(f *ast.Field) bool {
	id, ok := f.Label.(*ast.Ident)
	return ok && (strings.HasPrefix(id.Name, "_") || strings.HasPrefix(id.Name, "#"))
}

// mentions reports whether a constraint's text can bear on the field at a path.
func mentions(text ast.Node, path []string) bool {
	if len(path) == 0 {
		return true
	}
	for _, f := range fieldsIn(text) {
		name := labelOf(f)
		if isHelper(f) && mentions(f.Value, path) || (name == "" || name == path[0]) && mentions(f.Value, path[1:]) {
			return true
		}
	}
	return false
}
