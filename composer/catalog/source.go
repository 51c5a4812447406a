package catalog

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// source returns a file for the loader, with the two forms that CUE would misread rewritten: see [deferBound] and [testPresence].
func source(name, text string) load.Source {
	if !unitBound.MatchString(text) && !presenceTest.MatchString(text) {
		return load.FromString(text)
	}
	file, err := parser.ParseFile(name, text, parser.ParseComments)
	if err != nil {
		return load.FromString(text) // The loader reports it.
	}
	astutil.Apply(file, nil, func(c astutil.Cursor) bool {
		if x := deferBound(c.Node()); x != nil {
			c.Replace(x)
		} else if x := testPresence(c.Node()); x != nil && !onlyChecks(c) {
			c.Replace(x)
		}
		return true
	})
	return load.FromFile(file)
}

// ifElse returns [if condition {then}, otherwise][0].
func ifElse(condition, then, otherwise ast.Expr) ast.Expr {
	first := &ast.Comprehension{Clauses: []ast.Clause{&ast.IfClause{Condition: condition}}, Value: ast.NewStruct(ast.Embed(then))}
	return &ast.IndexExpr{X: ast.NewList(first, otherwise), Index: ast.NewLit(token.INT, "0")}
}
