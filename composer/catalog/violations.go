package catalog

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Violation is one way in which some data breaks a policy.
type Violation struct {
	Field claim.Path
	// Value is what is at fault: the field, or the list that it is in. It is nil for a field that is missing.
	Value any
	// Clauses holds the constraints that a text fails, without that text.
	Clauses []string
	// Worse is 1 for an amount that is only too large, -1 for one that is only too small, and otherwise 0.
	Worse int
	// Joint says that the rule ties fields together. Value then holds all that it reads, and no other violation is listed.
	Joint bool
}

// Violations returns every way in which a scope's data breaks a policy.
func (c *Catalog) Violations(p Policy, scope string, data map[string]any) ([]Violation, error) {
	found, err := c.violations(p, scope, data, 0)
	isAmount := func(v Violation) bool { _, ok := schema.CompareAmounts(v.Value, v.Value); return ok }
	if err != nil || p.constraints[scope].bounded == nil || !slices.ContainsFunc(found, isAmount) {
		return found, err
	}
	// An amount is too large if it passes without the upper bounds. One that passes without either kind lies in a gap.
	for _, side := range []int{1, -1} {
		left, err := c.violations(p, scope, data, side)
		if err != nil {
			return nil, err
		}
		for i, v := range found {
			if isAmount(v) && !slices.ContainsFunc(left, func(other Violation) bool { return slices.Equal(other.Field, v.Field) }) {
				found[i].Worse += side
			}
		}
	}
	return found, nil
}

// violations leaves out the bounds on one side: 1 for the upper, -1 for the lower.
func (c *Catalog) violations(p Policy, scope string, data map[string]any, without int) (found []Violation, err error) {
	require, ok := p.constraints[scope]
	if !ok {
		return nil, nil
	}
	check := func(v cue.Value) {
		unified := v.FillPath(cue.Path{}, literal(data))
		at, broken := firstViolation(v, unified, data)
		if broken && !require.joint {
			found = violationsIn(unified, data, nil)
		}
		if broken && len(found) == 0 {
			read := maps.Clone(data)
			maps.DeleteFunc(read, func(name string, _ any) bool { return !p.Reads(scope, name) })
			found = []Violation{{Field: at, Value: read, Joint: true}}
		}
	}
	if require.bounded != nil {
		v, err := require.bounded.against(data, without)
		if err != nil {
			return nil, err
		}
		check(v)
		return found, nil
	}
	err = c.cue.use(require.path, func(v cue.Value) (int, error) {
		check(v)
		return len(p.Require[scope]), nil
	})
	return found, err
}

// firstViolation returns the first field of data that breaks require. Unifying
// would set a value that is missing, so the result must also equal the data.
func firstViolation(require, unified cue.Value, data map[string]any) (claim.Path, bool) {
	if err := unified.Validate(cue.Concrete(true)); err != nil {
		return pathBelow(require, err), true
	}
	return added(concrete(unified), data)
}

func added(unified, data any) (claim.Path, bool) {
	if reflect.DeepEqual(unified, data) {
		return nil, false
	}
	um, _ := unified.(map[string]any)
	dm, _ := data.(map[string]any)
	for _, name := range sortedKeys(um) {
		if rest, ok := added(um[name], dm[name]); ok {
			return claim.Path{name}.Field(rest...), true
		}
	}
	return nil, true
}

// violationsIn judges each field on its own, since CUE reports no missing field beside a wrong one.
// It returns none for a fault of the whole.
func violationsIn(unified cue.Value, data any, at claim.Path) []Violation {
	err := unified.Validate(cue.Concrete(true))
	if err == nil && data != nil && reflect.DeepEqual(concrete(unified), data) {
		return nil
	}
	var found []Violation
	if fields, isMap := data.(map[string]any); isMap || data == nil {
		for it, err := unified.Fields(cue.Optional(true)); err == nil && it.Next(); {
			if name := it.Selector().Unquoted(); it.Selector().ConstraintType() != cue.OptionalConstraint {
				found = append(found, violationsIn(it.Value(), fields[name], at.Field(name))...)
			}
		}
	}
	ofTheWhole := func(e cueerrors.Error) bool {
		below := pathBelow(unified, e)
		return len(below) == 0 || !slices.ContainsFunc(found, func(v Violation) bool { return v.Field[len(at)] == below[0] })
	}
	switch {
	case len(found) > 0 && !slices.ContainsFunc(cueerrors.Errors(err), ofTheWhole):
		return found
	case len(at) == 0:
		return nil
	}
	v := Violation{Field: at, Value: data}
	switch value := data.(type) {
	case string:
		for _, e := range cueerrors.Errors(err) {
			format, args := e.Msg()
			v.Clauses = append(v.Clauses, strings.ReplaceAll(fmt.Sprintf(format, args...), strconv.Quote(value), ""))
		}
	case []any:
		if err != nil {
			v.Field = at.Field(pathBelow(unified, err)...)
		}
	}
	return []Violation{v}
}

// isJoint reports whether a rule's verdict on one field can depend on another: by
// a condition, a reference, or a choice or a validator for a whole struct.
func isJoint(text string) bool {
	file, err := parseRule(text)
	return err != nil || contains(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Comprehension:
			return true
		case *ast.Ident:
			_, isLet := n.Node.(*ast.LetClause)
			_, isImport := n.Node.(*ast.ImportSpec)
			return n.Node != nil && !isLet && !isImport
		case *ast.CallExpr:
			root, _ := selection(n.Fun)
			return root != nil && root.Name == "struct" || contains(n, isStruct)
		case *ast.BinaryExpr:
			return n.Op == token.OR && contains(n, isStruct)
		}
		return false
	})
}

func isStruct(n ast.Node) bool {
	_, ok := n.(*ast.StructLit)
	return ok
}

// contains reports whether any part of some text matches, be it by way of a let.
func contains(text ast.Node, matches func(ast.Node) bool) bool {
	found, seen := false, map[ast.Node]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		found = found || matches(n)
		if id, ok := n.(*ast.Ident); ok && !seen[id.Node] {
			if let, ok := id.Node.(*ast.LetClause); ok {
				seen[let] = true
				ast.Walk(let.Expr, visit, nil)
			}
		}
		return !found
	}
	ast.Walk(text, visit, nil)
	return found
}
