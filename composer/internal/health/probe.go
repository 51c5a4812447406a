package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/purlin-dev/purlin/composer/resource"
)

// Probe is composer.Probe.
func Probe(expr string, manifest resource.Object, supplied func(path []string) bool) (value any, err error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expr)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	var unknown []*cel.AttributePatternType
	for _, path := range pathsIn(checked.NativeRep().Expr()) {
		// A cluster adds to the metadata, and may change the name.
		if manifest.Get(path...) != nil && path[0] != "metadata" {
			continue
		}
		if !supplied(path) {
			return nil, fmt.Errorf("it reads self.%s, which a %s does not have", strings.Join(path, "."), manifest.Ref().Kind)
		}
		pattern := cel.AttributePattern("self")
		for _, field := range path {
			pattern = pattern.QualString(field)
		}
		unknown = append(unknown, pattern)
	}
	program, err := env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptPartialEval))
	if err != nil {
		return nil, err
	}
	vars, err := cel.PartialVars(map[string]any{"self": withInts(map[string]any(manifest))}, unknown...)
	if err != nil {
		return nil, err
	}
	v, _, err := program.Eval(vars)
	if err != nil || types.IsUnknown(v) {
		return nil, err
	}
	return v.Value(), nil
}

// pathsIn returns the fields of self that an expression names, each after those that it is inside.
func pathsIn(root ast.Expr) (paths [][]string) {
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if path, ok := pathOf(e); ok && len(path) > 0 {
			paths = append(paths, path)
		}
	}))
	return paths
}

func pathOf(e ast.Expr) (path []string, ok bool) {
	switch e.Kind() {
	case ast.IdentKind:
		return nil, e.AsIdent() == "self"
	case ast.SelectKind:
		path, ok = pathOf(e.AsSelect().Operand())
		return append(path, e.AsSelect().FieldName()), ok
	case ast.CallKind:
		if call := e.AsCall(); slices.Contains([]string{operators.OptSelect, operators.Index, operators.OptIndex}, call.FunctionName()) {
			field, named := call.Args()[1].AsLiteral().(types.String)
			path, ok = pathOf(call.Args()[0])
			return append(path, string(field)), ok && named
		}
	}
	return nil, false
}
