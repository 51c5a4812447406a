package importer

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A rule is a constraint on one part of a variable.
type rule struct {
	on *shape
	constraints
}

// A reading is what a condition implies. Every value that passes the condition passes the rules; if the reading is
// whole, the reverse holds too.
type reading struct {
	rules []rule
	whole bool
}

func just(on *shape, c constraints) reading { return reading{[]rule{{on, c}}, true} }

// under keeps the rules on parts of s. A condition that holds only where s exists says nothing about anything else.
func (r reading) under(s *shape) reading {
	kept := slices.DeleteFunc(slices.Clone(r.rules), func(x rule) bool { return !x.on.within(s) })
	return reading{kept, r.whole && len(kept) == len(r.rules)}
}

// constrain adds what a validation's condition implies to the field's shape, and returns that.
func (f *field) constrain(condition hcl.Expression) reading {
	vars := &shape{kind: objectKind, fields: []*field{f}}
	r := scope{"var": vars}.read(condition)
	for _, x := range r.rules {
		c := &x.on.constraints
		c.integer = c.integer || x.integer
		c.terms = append(c.terms, x.terms...)
		if c.enum == nil {
			c.enum = x.enum
		} else if x.enum != nil {
			c.enum = slices.DeleteFunc(c.enum, func(s string) bool { return !slices.Contains(x.enum, s) })
		}
	}
	return r
}

// A scope gives the shape of each name that a condition may start a reference with.
type scope map[string]*shape

// subject returns the shape that e refers to, or nil.
func (sc scope) subject(e hcl.Expression) *shape {
	ref, ok := bare(e).(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return nil
	}
	s := sc[ref.Traversal.RootName()]
	for _, step := range ref.Traversal[1:] {
		attribute, ok := step.(hcl.TraverseAttr)
		if !ok || s == nil || s.field(attribute.Name) == nil {
			return nil
		}
		s = s.field(attribute.Name).shape
	}
	return s
}

func (sc scope) read(e hcl.Expression) reading {
	switch e := bare(e).(type) {
	case *hclsyntax.ConditionalExpr:
		if s := sc.nullTest(e.Condition, hclsyntax.OpEqual); s != nil && isConstant(e.TrueResult, cty.True) {
			return sc.read(e.FalseResult).under(s)
		}
		if s := sc.nullTest(e.Condition, hclsyntax.OpNotEqual); s != nil && isConstant(e.FalseResult, cty.True) {
			return sc.read(e.TrueResult).under(s)
		}
	case *hclsyntax.FunctionCallExpr:
		return sc.readCall(e)
	case *hclsyntax.BinaryOpExpr:
		switch e.Op {
		case hclsyntax.OpLogicalAnd:
			left, right := sc.read(e.LHS), sc.read(e.RHS)
			return reading{append(left.rules, right.rules...), left.whole && right.whole}
		case hclsyntax.OpLogicalOr:
			return sc.readAlternatives(e)
		}
		if r := sc.readComparison(e.LHS, operators[e.Op], e.RHS); r.whole {
			return r
		}
		return sc.readComparison(e.RHS, mirrored[operators[e.Op]], e.LHS)
	}
	return reading{}
}

// readAlternatives reads "a == null || condition" and "a == x || a == y". A claim cannot say null, only leave a
// field out, so a test for null needs no counterpart.
func (sc scope) readAlternatives(e hcl.Expression) reading {
	var guards []*shape
	var readings []reading
	var loops bool
	for _, alternative := range alternatives(e) {
		if s := sc.nullTest(alternative, hclsyntax.OpEqual); s != nil {
			guards = append(guards, s)
			continue
		}
		readings = append(readings, sc.read(alternative))
		loops = loops || call(alternative, "alltrue", 1) != nil
	}
	r := union(readings)
	// "All are a, or all are b" says more than "each is a or b".
	r.whole = r.whole && (!loops || len(readings) == 1)
	for _, s := range guards {
		r = r.under(s)
	}
	return r
}

func alternatives(e hcl.Expression) []hcl.Expression {
	if or, ok := bare(e).(*hclsyntax.BinaryOpExpr); ok && or.Op == hclsyntax.OpLogicalOr {
		return append(alternatives(or.LHS), alternatives(or.RHS)...)
	}
	return []hcl.Expression{e}
}

// union joins alternatives that are each an enum on the same string.
func union(readings []reading) reading {
	if len(readings) == 1 {
		return readings[0]
	}
	var joined rule
	for _, r := range readings {
		if !r.whole || len(r.rules) != 1 || r.rules[0].enum == nil || joined.on != nil && joined.on != r.rules[0].on {
			return reading{}
		}
		joined.on, joined.enum = r.rules[0].on, append(joined.enum, r.rules[0].enum...)
	}
	if joined.on == nil {
		return reading{}
	}
	return just(joined.on, joined.constraints)
}

func (sc scope) readCall(e *hclsyntax.FunctionCallExpr) reading {
	if args := call(e, "contains", 2); args != nil {
		return enum(sc.subject(args[1]), constant(args[0]))
	}
	if args := call(e, "can", 1); args != nil {
		if args := call(args[0], "regex", 2); args != nil {
			return pattern(sc.subject(args[1]), constant(args[0]))
		}
	}
	if args := call(e, "alltrue", 1); args != nil {
		return sc.readEach(args[0])
	}
	return reading{}
}

// readEach reads the argument of alltrue: a list of conditions, or "[for x in subject : condition]".
func (sc scope) readEach(e hcl.Expression) reading {
	if list, ok := bare(e).(*hclsyntax.TupleConsExpr); ok {
		all := reading{whole: true}
		for _, condition := range list.Exprs {
			r := sc.read(condition)
			all = reading{append(all.rules, r.rules...), all.whole && r.whole}
		}
		return all
	}
	loop, ok := bare(e).(*hclsyntax.ForExpr)
	if !ok || loop.KeyExpr != nil {
		return reading{}
	}
	collection := sc.subject(loop.CollExpr)
	if args := call(loop.CollExpr, "values", 1); args != nil {
		collection = sc.subject(args[0])
	}
	if collection == nil || collection.elem == nil {
		return reading{}
	}
	inner := maps.Clone(sc)
	inner[loop.KeyVar], inner[loop.ValVar] = nil, collection.elem
	r := inner.read(loop.ValExpr).under(collection.elem)
	if loop.CondExpr != nil {
		return r.under(inner.nullTest(loop.CondExpr, hclsyntax.OpNotEqual))
	}
	return r
}

// nullTest returns the subject of "subject op null", or nil.
func (sc scope) nullTest(e hcl.Expression, op *hclsyntax.Operation) *shape {
	test, ok := bare(e).(*hclsyntax.BinaryOpExpr)
	switch {
	case !ok || test.Op != op:
		return nil
	case constant(test.RHS).IsNull():
		return sc.subject(test.LHS)
	case constant(test.LHS).IsNull():
		return sc.subject(test.RHS)
	}
	return nil
}

func bare(e hcl.Expression) hcl.Expression {
	if p, ok := e.(*hclsyntax.ParenthesesExpr); ok {
		return bare(p.Expression)
	}
	return e
}

// call returns the arguments of e if it calls the named function with n of them.
func call(e hcl.Expression, name string, n int) []hclsyntax.Expression {
	if c, ok := bare(e).(*hclsyntax.FunctionCallExpr); ok && c.Name == name && len(c.Args) == n && !c.ExpandFinal {
		return c.Args
	}
	return nil
}

// constant returns the value of e, or cty.DynamicVal if it depends on anything.
func constant(e hcl.Expression) cty.Value {
	value, diags := e.Value(nil)
	if diags.HasErrors() || !value.IsWhollyKnown() {
		return cty.DynamicVal
	}
	return value
}

func isConstant(e hcl.Expression, want cty.Value) bool { return constant(e).RawEquals(want) }
