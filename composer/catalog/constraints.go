package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/schema"
)

// constrain reads a scalar's alternatives: all constants, or one open range.
func constrain(s *schema.Schema, branches []cue.Value) {
	isOpen := func(b cue.Value) bool { return hasDefault(b) || !b.IsConcrete() }
	switch {
	case s.Type != schema.Any && !slices.ContainsFunc(branches, isOpen):
		enumerate(s, branches)
	case len(branches) == 1:
		for _, c := range conjuncts(branches[0]) {
			// One alternative is all that is left of a choice whose default it covers.
			if inner := disjuncts(c); len(inner) > 1 || hasDefault(c) && len(inner) == 1 && !hasDefault(inner[0]) {
				constrain(s, inner)
			} else if !limit(s, c) && !isBare(c) {
				keepUnread(s, c)
			}
		}
	default:
		keepUnread(s, branches...)
	}
}

// enumerate limits s to the constants. Of two such lists, only what both have is left.
func enumerate(s *schema.Schema, constants []cue.Value) {
	var enum []any
	for _, v := range constants {
		if c := concrete(v); !slices.Contains(enum, c) && (s.Enum == nil || slices.Contains(s.Enum, c)) {
			enum = append(enum, c)
		}
	}
	s.Enum = enum
}

// constrainList reads one conjunct of a list, but for the schema of its items.
func constrainList(s *schema.Schema, v cue.Value, depth int) error {
	branches := disjuncts(v)
	if len(branches) == 1 && (limit(s, v) || isBare(branches[0]) || strings.HasPrefix(fmt.Sprint(branches[0]), "[...")) {
		return nil
	}
	keepUnread(s, branches...)
	var items []cue.Value
	for it, err := v.List(); err == nil && len(branches) == 1 && it.Next(); {
		items = append(items, it.Value())
	}
	return refuseStructsIn(v, items, depth)
}

func hasDefault(v cue.Value) bool {
	_, marked := v.Default()
	return marked
}

// isBare reports whether v says no more than a schema's Type does.
func isBare(v cue.Value) bool {
	return slices.Contains([]string{"_", "string", "int", "number", "bool"}, fmt.Sprint(v))
}

func keepUnread(s *schema.Schema, alternatives ...cue.Value) {
	texts := make([]string, len(alternatives))
	for i, v := range alternatives {
		texts[i] = strings.Join(strings.Fields(fmt.Sprint(v)), " ")
	}
	s.Unread = append(s.Unread, strings.Join(texts, " | "))
}

// limit reads one bound, length or pattern, and reports whether v is one.
func limit(s *schema.Schema, v cue.Value) bool {
	op, args := expr(v)
	if len(args) == 0 {
		return false
	}
	last := args[len(args)-1]
	if _, varies := last.Default(); varies {
		return false // It depends on another parameter.
	}
	arg := concrete(last)
	if pattern, ok := arg.(string); ok && op == cue.RegexMatchOp {
		if re, err := regexp.Compile(pattern); err == nil {
			s.Patterns = append(s.Patterns, re)
			return true
		}
	}
	n, ok := arg.(float64)
	if !ok {
		return false
	}
	switch op {
	case cue.GreaterThanOp, cue.GreaterThanEqualOp:
		if s.Min == nil || n >= s.Min.Value {
			s.Min = &schema.Bound{Value: n, Exclusive: op == cue.GreaterThanOp}
		}
	case cue.LessThanOp, cue.LessThanEqualOp:
		if s.Max == nil || n <= s.Max.Value {
			s.Max = &schema.Bound{Value: n, Exclusive: op == cue.LessThanOp}
		}
	case cue.CallOp:
		switch name := fmt.Sprint(args[0]); {
		case strings.Contains(name, "MinRunes"), strings.Contains(name, "MinItems"):
			s.MinLength = int(n)
		case strings.Contains(name, "MaxRunes"), strings.Contains(name, "MaxItems"):
			s.MaxLength = int(n)
		default:
			return false
		}
	default:
		return false
	}
	return true
}
