package catalog

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"

	"github.com/purlin-dev/purlin/composer/schema"
)

// A Policy is one rule of an environment.
type Policy struct {
	Name, Message string
	// Warns says that a breach is only a warning.
	Warns bool
	// Exempt holds the patterns of the namespaces that it leaves alone.
	Exempt []string
	// Require holds CUE text for each scope, such as "workloads" or "types.bucket".
	Require map[string]string

	constraints map[string]constraint
}

type constraint struct {
	path   cue.Path
	syntax ast.Node
	// bounded is set if it compares anything with an amount.
	bounded *boundedRule
	// joint says that it ties fields together.
	joint bool
}

// Mentions reports whether the policy can bear on a field of a scope.
func (p Policy) Mentions(scope string, at ...string) bool {
	c, ok := p.constraints[scope]
	return ok && mentions(c.syntax, at)
}

// Reads reports whether the policy's verdict can depend on one of a scope's own fields.
func (p Policy) Reads(scope, name string) bool {
	c, ok := p.constraints[scope]
	return ok && (mentions(c.syntax, []string{name}) || contains(c.syntax, func(n ast.Node) bool {
		id, ok := n.(*ast.Ident)
		return ok && (id.Name == name || id.Name == "struct") // That package's validators count every field.
	}))
}

// PoliciesFor returns the policies that do not exempt a namespace.
func (e *Environment) PoliciesFor(namespace string) []Policy {
	return slices.DeleteFunc(slices.Clone(e.Policies), func(p Policy) bool {
		return slices.ContainsFunc(p.Exempt, func(pattern string) bool { return fitsPattern(pattern, namespace) })
	})
}

// Tolerates reports whether the status of the catalog's claims can say which breaches they had before a policy
// came. The definition that was packaged with an older library has no place for that. The built-in catalog has no policy.
func (c *Catalog) Tolerates() bool { return c.own[libraryDir+"/policy.cue"] != "" }

func (c *Catalog) readPolicies(v cue.Value) ([]Policy, error) {
	var policies []Policy
	err := eachField(v, func(name string, v cue.Value) error {
		message, err := field(v, "message").String()
		if err != nil {
			return faultAt(v, "needs a message")
		}
		p := Policy{Name: name, Message: message, Require: map[string]string{}, constraints: map[string]constraint{}}
		if err := p.readReach(v); err != nil {
			return err
		}
		policies = append(policies, p)
		return eachField(field(v, "require"), func(scope string, v cue.Value) error {
			if scope == TotalsScope {
				return p.add(scope, v, c.totalsSchema())
			}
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

// readReach reads what a policy does about a breach, and where. An older library has neither field.
func (p *Policy) readReach(v cue.Value) error {
	var action string
	for name, into := range map[string]any{"action": &action, "exemptNamespaces": &p.Exempt} {
		if f := field(v, name); f.Exists() {
			if err := decode(f, into); err != nil {
				return err
			}
		}
	}
	p.Warns = action == "Warn"
	for _, pattern := range p.Exempt {
		if _, err := path.Match(pattern, ""); err != nil {
			return faultAt(field(v, "exemptNamespaces"), "%q is not a pattern such as legacy-*", pattern)
		}
	}
	return nil
}

// TotalsScope is the scope of a rule about a whole claim.
const TotalsScope = "totals"

func (c *Catalog) totalsSchema() *schema.Schema {
	amounts := func(names ...string) *schema.Schema {
		s := &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}}
		for _, name := range names {
			s.Fields[name] = &schema.Schema{Type: schema.IntOrString}
		}
		return s
	}
	s := amounts("monthlyPrice")
	s.Fields["requests"], s.Fields["limits"], s.Fields[TypesScope] = amounts("cpu", "memory", "storage"), amounts("cpu", "memory"), amounts(sortedKeys(c.types)...)
	return s
}

func (p Policy) add(scope string, v cue.Value, s *schema.Schema) error {
	// Every policy has each scope, and most leave it empty. A validator such as matchN has no fields of its own.
	validates := slices.ContainsFunc(conjuncts(v), func(c cue.Value) bool { op, _ := expr(c); return op == cue.CallOp })
	if it, err := v.Fields(cue.Optional(true), cue.Patterns(true)); err != nil || it.Next() || validates {
		syntax := v.Syntax(cue.Optional(true), cue.InlineImports(true))
		text, _ := format.Node(syntax) // CUE can print what it has exported.
		p.Require[scope], p.constraints[scope] = string(text), constraint{pathOf(v), syntax, newBoundedRule(string(text)), isJoint(string(text))}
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
