package catalog

import (
	"regexp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/token"
)

// A wired parameter is set, but has no value in CUE, so #params.x != _|_ would be false for it. Each
// such test is rewritten to look in #params.#wired first, which lists the wired ones.

const wiredList = "#wired"

// presenceTest matches the text of a file that may have such a test.
var presenceTest = regexp.MustCompile(`#params[.\[]\S+\s*[!=]=\s*_\|_`)

// withPresence returns parameters with the list of those that are wired.
func withPresence(params ast.Expr, wired []string) ast.Expr {
	if len(wired) == 0 {
		return params
	}
	set := map[string]bool{}
	for _, name := range wired {
		set[name] = true
	}
	return ast.NewBinExpr(token.AND, params, ast.NewStruct(ast.NewIdent(wiredList), literal(set)))
}

// testPresence returns a test of whether a parameter is set in a form that counts a wired one, or nil for any
// other node. A test of a field inside the parameter computes from its value, and fails as any such use does.
func testPresence(n ast.Node) ast.Expr {
	test, ok := n.(*ast.BinaryExpr)
	if !ok || test.Op != token.NEQ && test.Op != token.EQL {
		return nil
	}
	params, path := selection(test.X)
	if _, isBottom := test.Y.(*ast.BottomLit); !isBottom || params == nil || params.Name != "#params" || len(path) == 0 {
		return nil
	}
	var ifWired ast.Expr = ast.NewBool(test.Op == token.NEQ)
	if len(path) > 1 {
		ifWired = &ast.IndexExpr{X: new(*params), Index: path[0]}
	}
	isWired := ast.NewBinExpr(token.NEQ, &ast.IndexExpr{X: ast.NewSel(new(*params), wiredList), Index: path[0]}, &ast.BottomLit{})
	return ifElse(isWired, ifWired, test)
}

// selection takes apart an expression such as a.b["c"]. root is nil for any other.
func selection(x ast.Expr) (root *ast.Ident, path []ast.Expr) {
	switch x := x.(type) {
	case *ast.Ident:
		return x, nil
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(x.Sel)
		root, path = selection(x.X)
		return root, append(path, ast.NewString(name))
	case *ast.IndexExpr:
		root, path = selection(x.X)
		return root, append(path, x.Index)
	}
	return nil, nil
}

// onlyChecks reports whether a node is part of a rule that checks parameters. Such a test
// guards a look at the value, so it stays false for one that is not known.
func onlyChecks(c astutil.Cursor) bool {
	isRule := func(f *ast.Field) bool { return labelOf(f) == "problems" || labelOf(f) == "#params" }
	for ; c != nil; c = c.Parent() {
		switch n := c.Node().(type) {
		case *ast.Field:
			if isRule(n) {
				return true
			}
		case *ast.Comprehension:
			if fields := declaredIn(n.Value); len(fields) > 0 && !slices.ContainsFunc(fields, func(f *ast.Field) bool { return !isRule(f) }) {
				return true
			}
		}
	}
	return false
}
