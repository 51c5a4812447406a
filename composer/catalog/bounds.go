package catalog

import (
	"fmt"
	"regexp"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/purlin-dev/purlin/composer/schema"
)

// To CUE, "128Gi" is less than "4Gi", and it cannot be taught otherwise. So for each check of a policy,
// Go compares the entry's values with each bound, and puts those that meet it in the bound's place.

// unitBound matches a bound on an amount that is written as text.
var unitBound = regexp.MustCompile(`[<>]=?\s*"([0-9.]+(m|h|s|[kMGTPE]|[KMGTPE]i)?)+"`)

// orders holds, for each operator, the results of a comparison that meet it.
var orders = map[token.Token]func(int) bool{
	token.LSS: func(c int) bool { return c < 0 }, token.LEQ: func(c int) bool { return c <= 0 },
	token.GTR: func(c int) bool { return c > 0 }, token.GEQ: func(c int) bool { return c >= 0 },
}

// deferBound returns a bound on such text as a validator of the same meaning, or nil for any other node.
// CUE would otherwise find >="512Mi" & <="4Gi" empty, and refuse the catalog.
func deferBound(n ast.Node) ast.Expr {
	bound, ok := n.(*ast.UnaryExpr)
	if !ok || orders[bound.Op] == nil {
		return nil
	}
	if limit, ok := bound.X.(*ast.BasicLit); !ok || !unitBound.MatchString(bound.Op.String()+limit.Value) {
		return nil
	}
	return ast.NewCall(ast.NewIdent("matchN"), ast.NewLit(token.INT, "1"), ast.NewList(bound))
}

// A boundedRule is the text of a constraint that compares something with an amount.
type boundedRule struct {
	text string
	// limits holds each such amount, by the offset of its operator. It is nil for one that only an entry can give.
	limits map[int]any
	// constants holds what stands before an operator, as in "4Gi" < x.
	constants []any
}

// newBoundedRule returns nil for a constraint that has no such comparison.
func newBoundedRule(text string) *boundedRule {
	file, err := parseRule(text)
	if err != nil {
		return nil
	}
	r := &boundedRule{text: text, limits: map[int]any{}}
	counts := map[ast.Node]bool{}
	ast.Walk(file, func(n ast.Node) bool {
		// The first argument of matchN counts matches, and is no bound on a value.
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && isIdent(call.Fun, "matchN") {
			counts[call.Args[0]] = true
		}
		if counts[n] {
			return false
		}
		if at, _, limit := comparison(n); limit != nil {
			v := constantIn(file, limit)
			if _, isAmount := schema.CompareAmounts(v, v); v == nil || isAmount {
				r.limits[at] = v
			}
			if test, ok := n.(*ast.BinaryExpr); ok && v == nil {
				r.constants = append(r.constants, constantIn(file, test.X))
			}
		}
		return true
	}, nil)
	if len(r.limits) == 0 {
		return nil
	}
	return r
}

// parseRule reads a constraint as CUE exported it. That wraps one from a definition in another, which would
// close it to every field that it does not name.
func parseRule(text string) (*ast.File, error) {
	const wrapper = "_#def"
	file, err := parser.ParseFile("policy", text)
	if err != nil {
		return nil, plain(err)
	}
	astutil.Apply(file, func(c astutil.Cursor) bool {
		if e, ok := c.Node().(*ast.EmbedDecl); ok && isIdent(e.Expr, wrapper) {
			c.Delete()
		} else if f, ok := c.Node().(*ast.Field); ok && labelOf(f) == wrapper {
			c.Replace(&ast.EmbedDecl{Expr: f.Value})
		}
		return true
	}, nil)
	return file, nil
}

func isIdent(x ast.Expr, name string) bool {
	id, ok := x.(*ast.Ident)
	return ok && id.Name == name
}

// comparison takes apart a bound, or a test such as x > "1Gi". limit is nil for any other node.
func comparison(n ast.Node) (at int, op token.Token, limit ast.Expr) {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		at, op, limit = n.OpPos.Offset(), n.Op, n.X
	case *ast.BinaryExpr:
		at, op, limit = n.OpPos.Offset(), n.Op, n.Y
	}
	if orders[op] == nil {
		return 0, op, nil
	}
	return at, op, limit
}

// constantIn returns the value of an expression that reads nothing but a file's imports and lets, and otherwise nil.
// CUE exports what a constraint reads of the rest of its catalog as such lets.
func constantIn(file *ast.File, x ast.Expr) any {
	alone := &ast.File{}
	for _, d := range file.Decls {
		switch d.(type) {
		case *ast.ImportDecl, *ast.LetClause:
			alone.Decls = append(alone.Decls, d)
		}
	}
	alone.Decls = append(alone.Decls, &ast.Field{Label: ast.NewString("limit"), Value: x}, uses(alone.Decls))
	text, _ := format.Node(alone) // CUE can print what it has parsed.
	return concrete(field(cuecontext.New().CompileBytes(text), "limit"))
}

// uses returns a hidden field that refers to each import and let, since CUE refuses one that nothing uses.
func uses(decls []ast.Decl) ast.Decl {
	var names []ast.Expr
	for _, d := range decls {
		switch d := d.(type) {
		case *ast.LetClause:
			names = append(names, ast.NewIdent(d.Ident.Name))
		case *ast.ImportDecl:
			for _, spec := range d.Specs {
				info, _ := astutil.ParseImportSpec(spec) // It has been parsed.
				names = append(names, ast.NewIdent(info.Ident))
			}
		}
	}
	return &ast.Field{Label: ast.NewIdent("_uses"), Value: ast.NewList(names...)}
}

// against returns the constraint with each comparison decided for the values in data.
// It leaves out the upper bounds if without is 1, and the lower ones if it is -1.
func (r *boundedRule) against(data map[string]any, without int) (cue.Value, error) {
	file, err := parseRule(r.text)
	if err != nil {
		return cue.Value{}, err
	}
	values := map[string]any{}
	collectAmounts([]any{data, r.constants}, values)
	astutil.Apply(file, nil, func(c astutil.Cursor) bool {
		at, op, x := comparison(c.Node())
		_, isBound := c.Node().(*ast.UnaryExpr)
		switch limit, ok := r.limits[at]; {
		case !ok || x == nil:
		case isBound && without != 0 && orders[op](-without):
			c.Replace(ast.NewIdent("_"))
		case limit == nil:
			c.Replace(decideEach(c.Node().(ast.Expr), op, x, values))
		default:
			c.Replace(decide(c.Node().(ast.Expr), op, limit, values))
		}
		return true
	})
	file.Decls = append(file.Decls, uses(file.Decls))
	text, _ := format.Node(file) // CUE can print what it has parsed.
	return cuecontext.New().CompileBytes(text), nil
}

// decideEach decides a comparison for each value that its limit could have, and looks up the one that it has.
func decideEach(n ast.Expr, op token.Token, limit ast.Expr, values map[string]any) ast.Expr {
	decisions, known := &ast.StructLit{}, map[string]bool{}
	for _, key := range sortedKeys(values) {
		v, fixed := values[key], n
		if _, isBound := n.(*ast.UnaryExpr); isBound {
			fixed = &ast.UnaryExpr{Op: op, X: literal(v)}
		}
		if text := scalarText(v); !known[text] {
			known[text] = true
			decisions.Elts = append(decisions.Elts, &ast.Field{Label: ast.NewString(text), Value: decide(fixed, op, v, values)})
		}
	}
	return ifElse(ast.NewBinExpr(token.NEQ, lookUp(literal(known), limit), &ast.BottomLit{}), lookUp(decisions, limit), n)
}

// lookUp returns the field of a struct whose name is the text of a value.
func lookUp(table, value ast.Expr) ast.Expr {
	key := &ast.Interpolation{Elts: []ast.Expr{ast.NewLit(token.STRING, `"\(`), value, ast.NewLit(token.STRING, `)"`)}}
	return &ast.IndexExpr{X: &ast.ParenExpr{X: table}, Index: key}
}

// decide returns, for a bound, the choice between the values that meet it, and for a test, a look-up of its result.
// CUE is left to compare one number with another.
func decide(n ast.Expr, op token.Token, limit any, values map[string]any) ast.Expr {
	choices, results := []ast.Expr{ast.NewNull()}, map[string]bool{}
	_, numeric := limit.(float64)
	if numeric {
		choices[0] = n
	}
	for _, key := range sortedKeys(values) {
		v := values[key]
		order, ok := schema.CompareAmounts(v, limit)
		results[scalarText(v)] = ok && orders[op](order)
		if _, isText := v.(string); results[scalarText(v)] && (isText || !numeric) {
			choices = append(choices, literal(v))
		}
	}
	test, ok := n.(*ast.BinaryExpr)
	if !ok {
		return &ast.ParenExpr{X: ast.NewBinExpr(token.OR, choices...)}
	}
	result := lookUp(literal(results), test.X)
	return ifElse(ast.NewBinExpr(token.NEQ, result, &ast.BottomLit{}), result, test)
}

func scalarText(v any) string {
	if n, ok := v.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}

// collectAmounts gathers each amount in v once.
func collectAmounts(v any, into map[string]any) {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			collectAmounts(item, into)
		}
	case []any:
		for _, item := range v {
			collectAmounts(item, into)
		}
	case string, float64:
		if _, isAmount := schema.CompareAmounts(v, v); isAmount {
			into[fmt.Sprintf("%T %v", v, v)] = v
		}
	}
}
