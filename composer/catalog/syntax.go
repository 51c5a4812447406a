package catalog

import (
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"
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

// declaredIn is [fieldsIn] without the fields of a let, or of an expression that the struct is only computed from.
func declaredIn(texts ...ast.Node) []*ast.Field {
	var fields []*ast.Field
	for _, text := range texts {
		ast.Walk(text, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.Field:
				fields = append(fields, n)
			case *ast.StructLit, *ast.Comprehension, *ast.EmbedDecl, *ast.ParenExpr, *ast.BinaryExpr:
				return true
			}
			return false
		}, nil)
	}
	return fields
}

// fieldsNamed returns those of [declaredIn] that have a name.
func fieldsNamed(text ast.Node, name string) []*ast.Field {
	return slices.DeleteFunc(declaredIn(text), func(f *ast.Field) bool { return labelOf(f) != name })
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

// isOpenDefault reports whether a declaration is "name: *value | _", which takes any value.
func isOpenDefault(d ast.Decl) bool {
	f, ok := d.(*ast.Field)
	if !ok || f.Constraint != token.ILLEGAL {
		return false
	}
	choice, ok := f.Value.(*ast.BinaryExpr)
	if !ok || choice.Op != token.OR {
		return false
	}
	first, isUnary := choice.X.(*ast.UnaryExpr)
	rest, isName := choice.Y.(*ast.Ident)
	return isUnary && first.Op == token.MUL && isName && rest.Name == "_"
}

// reads reports whether text refers to a field with one of the names, itself or through other fields of its file.
func reads(text ast.Node, names []string) (found bool) {
	seen := map[ast.Node]bool{nil: true}
	for todo := []ast.Node{text}; len(todo) > 0 && !found; todo = todo[1:] {
		ast.Walk(todo[0], func(n ast.Node) bool {
			id, ok := n.(*ast.Ident)
			if !ok || seen[id.Node] {
				return true
			}
			if _, ofLoop := id.Scope.(*ast.ForClause); !ofLoop {
				found = found || slices.Contains(names, id.Name)
				seen[id.Node], todo = true, append(todo, id.Node)
			}
			return true
		}, nil)
	}
	return found
}

// textsOf returns the text of each declaration of v, seen through references.
func textsOf(v cue.Value) []ast.Node {
	var texts []ast.Node
	seen := map[ast.Node]bool{nil: true}
	for todo := conjuncts(v); len(todo) > 0; todo = todo[1:] {
		text := todo[0].Source()
		if seen[text] {
			continue
		}
		seen[text] = true
		if f, ok := text.(*ast.Field); ok {
			text = f.Value
		}
		texts = append(texts, text)
		if root, path := todo[0].ReferencePath(); root.Exists() {
			todo = append(todo, conjuncts(root.LookupPath(path))...)
		}
	}
	return texts
}

// conditionsOf returns the if and for clauses that stand directly in a struct.
func conditionsOf(v cue.Value) []*ast.Comprehension {
	var all []*ast.Comprehension
	for _, text := range textsOf(v) {
		ast.Walk(text, func(n ast.Node) bool {
			c, isCondition := n.(*ast.Comprehension)
			if isCondition {
				all = append(all, c)
			}
			_, isField := n.(*ast.Field)
			return !isCondition && !isField
		}, nil)
	}
	return all
}

// printed returns text on one line and without its comments, followed by the helpers of its file that it refers to.
func printed(text ast.Node) string {
	nodes := []ast.Node{text}
	ast.Walk(text, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && id.Node != nil {
			if _, isLet := id.Node.(*ast.LetClause); isLet || strings.HasPrefix(id.Name, "_") {
				nodes = append(nodes, id.Node)
			}
		}
		return true
	}, nil)
	var words []string
	for _, n := range nodes {
		if d, ok := n.(ast.Decl); ok {
			n = &ast.File{Decls: []ast.Decl{d}} // A clause cannot be printed alone.
		}
		out, _ := format.Node(n) // CUE can print what it has parsed.
		words = append(words, strings.Fields(commentLine.ReplaceAllString(string(out), ""))...)
	}
	return strings.Join(words, " ")
}

var commentLine = regexp.MustCompile(`(?m)^\s*//.*$`)
