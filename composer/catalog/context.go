package catalog

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/schema"
)

// Some parts of a type are needed before there is an entry, when #node and #env hold only placeholders. The
// functions here find the parts that read those, and evaluate them in each environment.

// inputs holds what a part of a type is computed from: "#params", "#node" or "#env", and their fields, as "#node.key".
// It also holds each name that is selected from anything, as ".key".
type inputs map[string]bool

// inputsOf reads the text of one of a type's fields, and of the type's conditions that set it.
func inputsOf(part cue.Value, name string, conditions []*ast.Comprehension) inputs {
	from, seen := inputs{}, map[ast.Node]bool{}
	for _, text := range textsOf(part) {
		from.add(text, seen)
	}
	for _, c := range conditions {
		if len(fieldsNamed(c.Value, name)) == 0 {
			continue
		}
		ast.Walk(c, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.IfClause, *ast.ForClause:
				from.add(n, seen)
			case *ast.Field:
				if labelOf(n) == name {
					from.add(n.Value, seen)
				}
				return false
			}
			return true
		}, nil)
	}
	return from
}

func (from inputs) add(text ast.Node, seen map[ast.Node]bool) {
	if text == nil || seen[text] {
		return
	}
	seen[text] = true
	ast.Walk(text, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			name, _, _ := ast.LabelName(n.Sel)
			from["."+name] = true
			if root, ok := n.X.(*ast.Ident); ok {
				from[root.Name+"."+name] = true
			}
		case *ast.Ident:
			if slices.Contains([]string{"#params", "#node", "#env"}, n.Name) {
				from[n.Name] = true
			} else {
				from.add(n.Node, seen)
			}
		}
		return true
	}, nil)
}

// environmentInputs returns each environment as #env. Its faults are reported when it is read.
func environmentInputs(catalog cue.Value) []EnvironmentInput {
	var all []EnvironmentInput
	for it, err := field(catalog, "environments").Fields(); err == nil && it.Next(); {
		if values, err := field(it.Value(), "values").MarshalJSON(); err == nil {
			all = append(all, EnvironmentInput{Name: it.Selector().Unquoted(), Values: values}.withTenant(it.Value()))
		}
	}
	return all
}

func within(v cue.Value, env EnvironmentInput) cue.Value {
	return v.FillPath(definition("env"), literal(env))
}

// readOffer finds the environments in which a type is restricted. Where that depends on the entry, its [Instance] says.
func (t *Type) readOffer(v cue.Value, conditions []*ast.Comprehension, envs []EnvironmentInput) error {
	t.restricted = map[string]bool{}
	from := inputsOf(field(v, "restricted"), "restricted", conditions)
	if from["#node"] || from["#params"] {
		return nil
	}
	for _, env := range envs {
		if from.readTenant(env) {
			continue
		}
		in, restricted := v, false
		if from["#env"] {
			in = within(v, env)
		}
		if err := decode(field(in, "restricted"), &restricted); err != nil {
			return err
		}
		t.restricted[env.Name] = restricted
	}
	return nil
}

// readAllKinds lists the kinds that a type has in any environment.
func (t *Type) readAllKinds(v cue.Value, conditions []*ast.Comprehension, envs []EnvironmentInput) error {
	if !inputsOf(field(v, "kinds"), "kinds", conditions)["#env"] {
		return readKinds(v, &t.Kinds)
	}
	for _, env := range envs {
		var kinds []Kind
		if err := readKinds(within(v, env), &kinds); err != nil {
			return err
		}
		t.Kinds = append(t.Kinds, slices.DeleteFunc(kinds, func(k Kind) bool { return slices.Contains(t.Kinds, k) })...)
	}
	return nil
}

// anotherNode differs from the placeholders of #node in each field.
var anotherNode = TypeNode{Claim: "a-b", Namespace: "c-d", Key: "e-f", Name: "g-h", CloudName: "i-j", DeletionPolicy: "Delete"}

// readParams walks a type's parameters. The one schema serves every entry, so it leaves
// out each constraint that depends on #node or #env, which CUE checks for the real entry.
func (t *Type) readParams(v cue.Value, conditions []*ast.Comprehension, envs []EnvironmentInput) error {
	views := []cue.Value{v}
	if from := inputsOf(v.LookupPath(definition("params")), "#params", conditions); from["#node"] || from["#env"] {
		for _, env := range envs {
			in := within(v, env)
			views = append(views, in, in.FillPath(definition("node"), literal(anotherNode)))
		}
	}
	var first error
	for _, view := range views {
		switch s, err := walkParams(view); {
		case err != nil:
			first = cmp.Or(first, err) // An environment that lacks a value need not offer the type.
		case t.Params == nil:
			t.Params = s
		default:
			t.Params.Widen(s)
		}
	}
	if t.Params == nil {
		return first
	}
	t.openToTenants(v.LookupPath(definition("params")), conditions, envs)
	return nil
}

func walkParams(v cue.Value) (*schema.Schema, error) {
	if params := v.LookupPath(definition("params")); params.IncompleteKind() == cue.StructKind || len(conditionsOf(params)) > 0 {
		s, err := walk(params, 0)
		if err == nil {
			s.Description = authorsDocOf(params)
		}
		return s, err
	}
	return &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}}, nil
}
