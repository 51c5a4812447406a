package compat

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// field compares the schemas of one field. A narrower one is breaking, whether or not any claim is in the gap.
func (c *comparison) field(at claim.Path, from, to *schema.Schema) {
	if !widens(from.Type, to.Type) {
		c.add(Breaking, at, "changes from %s to %s", cmp.Or(from.Type, "any"), to.Type)
		return
	}
	if to.Required && !from.Required {
		c.add(Breaking, at, "is now required")
	}
	if a, b := defaultOf(from), defaultOf(to); a != b && !to.Required {
		c.add(Changing, at, "its default changes from %s to %s", a, b)
	}
	c.values(at, from, to)
	// Only CUE knows what these mean, so any that is new may be narrower.
	for _, constraint := range without(to.Unread, from.Unread) {
		c.add(Breaking, at, "must now satisfy %.200s", constraint)
	}
	c.use(at, from, to)
	if to.Type != schema.Any {
		c.children(at, from, to)
	}
}

func widens(from, to schema.Type) bool {
	return from == to || to == schema.Any ||
		from == schema.Integer && (to == schema.Number || to == schema.IntOrString) ||
		from == schema.String && to == schema.IntOrString
}

// defaultOf takes an object that is there only to hold its fields' defaults for none.
func defaultOf(s *schema.Schema) string {
	if m, ok := s.Default.(map[string]any); ok && len(m) == 0 {
		return text(nil)
	}
	return text(s.Default)
}

func (c *comparison) values(at claim.Path, from, to *schema.Schema) {
	if len(from.Enum) > 0 {
		// The old values can be tried one by one, which is exact.
		refused := slices.DeleteFunc(slices.Clone(from.Enum), func(v any) bool { return !accepts(from, v) || accepts(to, v) })
		if len(refused) > 0 {
			c.add(Breaking, at, "no longer takes %s", text(refused))
		}
		if added := without(to.Enum, from.Enum); len(added) > 0 {
			c.add(Compatible, at, "also takes %s", text(added))
		}
		return
	}
	if len(to.Enum) > 0 {
		c.add(Breaking, at, "now takes only %s", text(to.Enum))
	}
	if tighter(from.Type, from.Min, to.Min, 1) {
		c.add(Breaking, at, "its minimum rises to %s", text(to.Min.Value))
	}
	if tighter(from.Type, from.Max, to.Max, -1) {
		c.add(Breaking, at, "its maximum falls to %s", text(to.Max.Value))
	}
	if to.MinLength > from.MinLength {
		c.add(Breaking, at, "its least length rises to %d", to.MinLength)
	}
	if to.MaxLength > 0 && (from.MaxLength == 0 || to.MaxLength < from.MaxLength) {
		c.add(Breaking, at, "its greatest length falls to %d", to.MaxLength)
	}
	for _, p := range to.Patterns {
		if !slices.ContainsFunc(from.Patterns, func(old *regexp.Regexp) bool { return old.String() == p.String() }) {
			c.add(Breaking, at, "must now match %s", p)
		}
	}
	if to.Format != "" && to.Format != from.Format {
		c.add(Breaking, at, "must now have the format %s", to.Format)
	}
	if to.KeyFormat != "" && to.KeyFormat != from.KeyFormat {
		c.add(Breaking, at, "its keys must now have the format %s", to.KeyFormat)
	}
}

func accepts(s *schema.Schema, v any) bool {
	var problems claim.Problems
	s.Check(v, nil, nil, &problems)
	return len(problems) == 0
}

// tighter reports whether a bound has moved inwards, which is upwards if sign is positive.
func tighter(of schema.Type, from, to *schema.Bound, sign float64) bool {
	if from == nil || to == nil {
		return to != nil
	}
	if of == schema.Integer {
		first := func(b *schema.Bound) float64 {
			if b.Exclusive {
				return math.Floor(b.Value*sign) + 1
			}
			return math.Ceil(b.Value * sign)
		}
		return first(to) > first(from)
	}
	return (to.Value-from.Value)*sign > 0 || to.Value == from.Value && to.Exclusive && !from.Exclusive
}

// use compares how a value may be given, and where it goes.
func (c *comparison) use(at claim.Path, from, to *schema.Schema) {
	if to.Sensitive && !from.Sensitive {
		c.add(Breaking, at, "is now sensitive, so it cannot stand in a claim")
	}
	if to.Deprecated != "" && from.Deprecated == "" {
		c.add(Compatible, at, "is deprecated: %s", to.Deprecated)
	}
	if to.Refs < from.Refs {
		c.add(Breaking, at, "takes fewer kinds of reference")
	}
	switch {
	case from.Var != "" && to.Var == "":
		c.add(Breaking, at, "can no longer be wired")
	case from.Var != "" && from.Var != to.Var:
		c.add(Changing, at, "now sets the variable %s, and not %s", to.Var, from.Var)
	}
}

func (c *comparison) children(at claim.Path, from, to *schema.Schema) {
	for _, name := range keys(from.Fields, to.Fields) {
		was, is := cmp.Or(from.Fields[name], from.Elem), cmp.Or(to.Fields[name], to.Elem)
		switch {
		case is == nil:
			c.add(Breaking, at.Field(name), "is removed, so claims that set it are held")
		case was != nil:
			c.field(at.Field(name), was, is)
		case len(is.RenamedFrom) > 0 && from.Fields[is.RenamedFrom[len(is.RenamedFrom)-1]] != nil: // It is compared under its former name.
		case is.Required:
			c.add(Breaking, at.Field(name), "is new and required")
		case defaultOf(is) != text(nil):
			c.add(Changing, at.Field(name), "is new, with the default %s", defaultOf(is))
		default:
			c.add(Compatible, at.Field(name), "is new")
		}
	}
	switch {
	case from.Elem != nil && to.Elem == nil:
		c.add(Breaking, at, "no longer takes any key")
	case from.Elem != nil:
		c.field(at.Field("*"), from.Elem, to.Elem)
	}
	if to.Keys != nil {
		c.values(at.Field("keys"), cmp.Or(from.Keys, &schema.Schema{Type: schema.String}), to.Keys)
	}
	c.choice(at, from, to)
}

func (c *comparison) choice(at claim.Path, from, to *schema.Schema) {
	// Only fields that a stored claim can have can clash.
	old := slices.DeleteFunc(slices.Clone(to.Choice), func(name string) bool { return from.Fields[name] == nil })
	if len(old) > 1 && len(without(old, from.Choice)) > 0 {
		c.add(Breaking, at, "now takes only one of %s", text(to.Choice))
	}
	left := slices.DeleteFunc(without(from.Choice, to.Choice), func(name string) bool { return to.Fields[name] == nil })
	if to.ChoiceRequired && (!from.ChoiceRequired || len(left) > 0) {
		c.add(Breaking, at, "now needs one of %s", text(to.Choice))
	}
}
