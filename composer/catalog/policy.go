package catalog

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Policy is one rule of an environment.
type Policy struct {
	Name, Message string
	// Require holds CUE text for each scope, such as "workloads" or "types.bucket".
	Require map[string]string

	constraints map[string]constraint
}

type constraint struct {
	path   cue.Path
	syntax ast.Node
	// bounded is set if it compares anything with an amount.
	bounded *boundedRule
}

// Mentions reports whether the policy can bear on a field of a scope.
func (p Policy) Mentions(scope string, path ...string) bool {
	c, ok := p.constraints[scope]
	return ok && mentions(c.syntax, path)
}

// Violation returns the first field of a scope's data that breaks a policy.
func (c *Catalog) Violation(p Policy, scope string, data map[string]any) (at claim.Path, broken bool, err error) {
	require, ok := p.constraints[scope]
	if !ok {
		return nil, false, nil
	}
	if require.bounded != nil {
		v, err := require.bounded.against(data)
		if err != nil {
			return nil, false, err
		}
		at, broken = violation(v, data)
		return at, broken, nil
	}
	err = c.cue.use(require.path, func(v cue.Value) (int, error) {
		at, broken = violation(v, data)
		return len(p.Require[scope]), nil
	})
	return at, broken, err
}

func (c *Catalog) readPolicies(v cue.Value) ([]Policy, error) {
	var policies []Policy
	err := eachField(v, func(name string, v cue.Value) error {
		message, err := field(v, "message").String()
		if err != nil {
			return faultAt(v, "needs a message")
		}
		p := Policy{Name: name, Message: message, Require: map[string]string{}, constraints: map[string]constraint{}}
		policies = append(policies, p)
		return eachField(field(v, "require"), func(scope string, v cue.Value) error {
			if scope != TypesScope {
				return p.add(scope, v, c.scopeSchema(scope))
			}
			return eachField(v, func(name string, v cue.Value) error {
				if c.types[name] == nil {
					return faultAt(v, "there is no such type%s", hint(name, c.types))
				}
				return p.add(c.types[name].Scope(), v, c.types[name].Params)
			})
		})
	})
	return policies, err
}

func (p Policy) add(scope string, v cue.Value, s *schema.Schema) error {
	// Every policy has each scope, and most leave it empty. A validator such as matchN has no fields of its own.
	validates := slices.ContainsFunc(conjuncts(v), func(c cue.Value) bool { op, _ := expr(c); return op == cue.CallOp })
	if it, err := v.Fields(cue.Optional(true), cue.Patterns(true)); err != nil || it.Next() || validates {
		syntax := v.Syntax(cue.Optional(true), cue.InlineImports(true))
		text, _ := format.Node(syntax) // CUE can print what it has exported.
		p.Require[scope], p.constraints[scope] = string(text), constraint{pathOf(v), syntax, newBoundedRule(string(text))}
	}
	return knownFields(v, s)
}

// knownFields refuses a rule about a field that no claim can have. It would
// never pass or, if it is optional, never fail.
func knownFields(v cue.Value, s *schema.Schema) error {
	var errs []error
	for _, each := range []cue.Selector{cue.AnyString, cue.AnyIndex} {
		if item := v.LookupPath(cue.MakePath(each)); item.Exists() && s.Elem != nil {
			errs = append(errs, knownFields(item, s.Elem))
		}
	}
	for it, err := v.Fields(cue.Optional(true)); err == nil && s.Type == schema.Object && it.Next(); {
		name := it.Selector().Unquoted()
		if f := cmp.Or(s.Fields[name], s.Elem); f != nil {
			errs = append(errs, knownFields(it.Value(), f))
		} else {
			errs = append(errs, faultAt(it.Value(), "unknown field%s", hint(name, s.Fields)))
		}
	}
	return errors.Join(errs...)
}

// violation returns the first field of data that breaks require. Unifying
// would set a value that is missing, so the result must also equal the data.
func violation(require cue.Value, data map[string]any) (claim.Path, bool) {
	unified := require.FillPath(cue.Path{}, literal(data))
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
