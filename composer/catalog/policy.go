package catalog

import (
	"errors"
	"reflect"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A policy is one rule of an environment.
type policy struct {
	name, message string
	// require holds a constraint for each scope, such as "workloads" or "types.bucket".
	require map[string]constraint
}

type constraint struct {
	path   cue.Path
	syntax ast.Node
	text   string
}

func (c *Catalog) readPolicies(v cue.Value) ([]policy, error) {
	var policies []policy
	err := eachField(v, func(name string, v cue.Value) error {
		message, err := field(v, "message").String()
		if err != nil {
			return faultAt(v, "needs a message")
		}
		p := policy{name: name, message: message, require: map[string]constraint{}}
		policies = append(policies, p)
		return eachField(field(v, "require"), func(scope string, v cue.Value) error {
			if scope != "types" {
				return p.add(scope, v, c.scopeSchema(scope))
			}
			return eachField(v, func(name string, v cue.Value) error {
				if c.types[name] == nil {
					return faultAt(v, "there is no such type%s", hint(name, c.types))
				}
				return p.add("types."+name, v, c.types[name].params)
			})
		})
	})
	return policies, err
}

func (p policy) add(scope string, v cue.Value, s *schema.Schema) error {
	// Every policy has each scope, and most leave it empty. A validator such as matchN has no fields of its own.
	validates := slices.ContainsFunc(conjuncts(v), func(c cue.Value) bool { op, _ := expr(c); return op == cue.CallOp })
	if it, err := v.Fields(cue.Optional(true), cue.Patterns(true)); err != nil || it.Next() || validates {
		syntax := v.Syntax(cue.Optional(true), cue.InlineImports(true))
		text, _ := format.Node(syntax) // CUE can print what it has exported.
		p.require[scope] = constraint{pathOf(v), syntax, string(text)}
	}
	return knownFields(v, s)
}

// knownFields refuses a rule about a field that no claim can have. It would
// never pass or, if it is optional, never fail.
func knownFields(v cue.Value, s *schema.Schema) error {
	it, err := v.Fields(cue.Optional(true))
	if err != nil || s.Type != schema.Object || s.Elem != nil {
		return nil //nolint:nilerr // A constraint that is not a struct names no field.
	}
	var errs []error
	for it.Next() {
		name := it.Selector().Unquoted()
		if f := s.Fields[name]; f != nil {
			errs = append(errs, knownFields(it.Value(), f))
		} else {
			errs = append(errs, faultAt(it.Value(), "unknown field%s", hint(name, s.Fields)))
		}
	}
	return errors.Join(errs...)
}

// enforce checks finished data against the environment's policies for a scope.
func (x *expansion) enforce(scope string, data map[string]any, others spellings, at claim.Path) {
	for _, p := range x.env.policies {
		require, ok := p.require[scope]
		if !ok {
			continue
		}
		views := others.views(data, func(name string) bool { return mentions(require.syntax, []string{name}) })
		err := x.cue.use(require.path, func(v cue.Value) (int, error) {
			for _, view := range views {
				if field, broken := violation(v, view.data); broken {
					x.problems.Add(at.Field(view.written(field)...), "%s (policy %s of environment %s)", p.message, p.name, x.env.name)
					break
				}
			}
			return len(views) * len(require.text), nil
		})
		if err != nil {
			x.problems.AddKey(at, "cannot be checked against the policy %s: %v", p.name, err)
		}
	}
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
