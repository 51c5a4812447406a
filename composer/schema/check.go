package schema

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// A Visitor sees each well-formed string, and returns the text to keep for it.
type Visitor func(at claim.Path, s *Schema, text string) string

// Check records all that is wrong with the values in v, and returns a copy
// without them, so that later checks can go on. It does not look for missing
// fields, which defaults may yet supply: see Missing.
func (s *Schema) Check(v any, at claim.Path, visit Visitor, ps *claim.Problems) any {
	if !s.hasType(v) {
		ps.Add(at, "%s%s", s.mismatch(v), s.remedy(at, v))
		return nil
	}
	if why := s.objection(v); why != "" {
		ps.Add(at, "%s%s", why, s.remedy(at, v))
		return nil
	}
	before := len(*ps)
	switch t := v.(type) {
	case map[string]any:
		v = s.checkObject(t, at, visit, ps)
	case []any:
		items := make([]any, len(t))
		for i, item := range t {
			items[i] = s.item().Check(item, at.Index(i), visit, ps)
		}
		if len(*ps) > before {
			return nil
		}
		v = items
	case string:
		if s.Refs == NameRefs && loneOutput.MatchString(t) {
			s = &Schema{Type: String, Refs: NameRefs} // The format holds for the output's value.
		}
		// A format holds for the text with its constants filled in, which only a visitor can do.
		if s.Refs == ConstantRefs && strings.Contains(t, "$(") {
			if visit == nil {
				return v
			}
			v, visit = visit(at, s, t), nil
		}
	}
	if s.Format != "" && len(*ps) == before {
		if why := formats[s.Format].check(v); why != "" {
			ps.Add(at, "%s%s%s", why, unsubstituted(v), s.remedy(at, v))
			return nil
		}
	}
	if text, ok := v.(string); ok && visit != nil {
		return visit(at, s, text)
	}
	return v
}

func (s *Schema) checkObject(m map[string]any, at claim.Path, visit Visitor, ps *claim.Problems) map[string]any {
	out := make(map[string]any, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		field, here := s.child(name), at.Field(name)
		_, fixed := s.Fields[name]
		if field == nil {
			ps.AddKey(here, "unknown field%s", s.hint(name, m))
			continue
		}
		if why := s.keyObjection(name); !fixed && why != "" {
			ps.AddKey(here, "%s", why)
			continue
		}
		switch {
		case m[name] == nil && field.Type == Any:
			out[name] = nil
		case m[name] == nil && fixed && (field.Type != Object || !slices.Contains(s.Choice, name)):
			// The API server drops a null, so it means the same as no field.
		case field.Sensitive:
			ps.Add(here, "is sensitive, so it cannot stand in a claim; wire it from an output through inputs")
		default:
			if v := field.Check(m[name], here, visit, ps); v != nil {
				out[name] = v
			}
		}
	}
	if set := s.chosen(out); len(set) > 1 {
		ps.AddKey(at.Field(set[1]), "cannot be set together with %s", set[0])
	}
	return out
}

func (s *Schema) keyObjection(name string) string {
	if s.KeyFormat != "" {
		if why := formats[s.KeyFormat].check(name); why != "" {
			return why
		}
	}
	if strings.Contains(name, "$(") {
		return "a key cannot hold a reference"
	}
	if s.Keys != nil {
		return s.Keys.objection(name)
	}
	return ""
}

func (s *Schema) chosen(m map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(s.Choice), func(name string) bool { return m[name] == nil })
}

// Missing records the required fields that v lacks, unless ps already explains
// their absence.
func (s *Schema) Missing(v any, at claim.Path, ps *claim.Problems) {
	switch t := v.(type) {
	case []any:
		for i, item := range t {
			s.item().Missing(item, at.Index(i), ps)
		}
	case map[string]any:
		if s.ChoiceRequired && len(s.chosen(t)) == 0 && !ps.Under(at) {
			ps.AddKey(at, "needs one of %s", strings.Join(s.Choice, ", "))
		}
		for name, field := range s.Fields {
			if field.Required && t[name] == nil && !ps.Under(at.Field(name)) {
				ps.Add(at.Field(name), "is required")
			}
		}
		for name, value := range t {
			if field := s.child(name); field != nil && (field.Type == Object || field.Type == Array) {
				field.Missing(value, at.Field(name), ps)
			}
		}
	}
}

func (s *Schema) hasType(v any) bool {
	switch t := v.(type) {
	case string:
		return s.Type == Any || s.Type == String || s.Type == IntOrString
	case float64:
		whole := t == math.Trunc(t)
		return s.Type == Any || s.Type == Number || whole && (s.Type == Integer || s.Type == IntOrString)
	case bool:
		return s.Type == Any || s.Type == Boolean
	case []any:
		return s.Type == Any || s.Type == Array
	case map[string]any:
		return s.Type == Any || s.Type == Object
	}
	return s.Type == Any
}

var typeWords = map[Type]string{
	String: "text", Integer: "a whole number", Number: "a number", Boolean: "true or false",
	IntOrString: "a whole number or text", Array: "a list", Object: "a map",
}

func (s *Schema) mismatch(v any) string {
	want := "must be " + typeWords[s.Type]
	wantsText := s.Type == String || s.Type == IntOrString
	switch t := v.(type) {
	case nil:
		if empty, ok := map[Type]string{String: `""`, Object: "{}"}[s.Type]; ok {
			return "has no value; if it is meant to be empty, write " + empty
		}
		return "has no value; it " + want
	case bool:
		if wantsText {
			return want + ", but YAML reads it as a boolean" + claim.QuoteHint
		}
		return want + ", not a boolean"
	case float64:
		// Quotes are no cure for a number that the format would then refuse.
		if s.Type == String && s.Format != "" {
			if why := formats[s.Format].check(decimal(t)); why != "" {
				return why
			}
		}
		if wantsText {
			return want + ", but YAML reads it as a number" + claim.QuoteHint
		}
		return fmt.Sprintf("%s, not %v", want, t)
	case string:
		if strings.HasPrefix(t, "$(") && s.Var != "" {
			return want + "; to wire it, move it under inputs"
		}
		return fmt.Sprintf("%s, not the text %.40q%s", want, t, unsubstituted(t))
	case []any:
		return want + ", not a list"
	}
	return want + ", not a map"
}

// unsubstituted explains a value that still holds one of Flux's variables.
func unsubstituted(v any) string {
	s, _ := v.(string)
	if name := fluxVariable.FindString(s); name != "" {
		return "; the variable " + name + " has no value here"
	}
	return ""
}

// objection returns why a value of the right type is out of range.
func (s *Schema) objection(v any) string {
	switch t := v.(type) {
	case map[string]any:
		if len(t) > claim.MaxEntries {
			return fmt.Sprintf("has %d entries; the limit is %d", len(t), claim.MaxEntries)
		}
		return ""
	case []any:
		if len(t) > claim.MaxEntries {
			return fmt.Sprintf("has %d items; the limit is %d", len(t), claim.MaxEntries)
		}
		return s.lengthObjection(len(t), "items")
	case float64:
		if why := cmp.Or(s.boundObjection(t), s.precisionObjection(t)); why != "" {
			return why
		}
	case string:
		if why := s.lengthObjection(utf8.RuneCountInString(t), "characters"); why != "" {
			return why
		}
		for _, p := range s.Patterns {
			if !p.MatchString(t) {
				return fmt.Sprintf("%.40q must match %s%s", t, p, unsubstituted(t))
			}
		}
	}
	if len(s.Enum) == 0 || slices.Contains(s.Enum, v) {
		return ""
	}
	choices := make([]string, len(s.Enum))
	for i, e := range s.Enum {
		choices[i] = fmt.Sprint(e)
	}
	return fmt.Sprintf("cannot be %.40q%s%s", fmt.Sprint(v), unsubstituted(v), suggest.Hint(fmt.Sprint(v), choices))
}

func (s *Schema) lengthObjection(n int, unit string) string {
	switch {
	case n < s.MinLength:
		return fmt.Sprintf("needs at least %d %s", s.MinLength, unit)
	case s.MaxLength > 0 && n > s.MaxLength:
		return fmt.Sprintf("may have at most %d %s", s.MaxLength, unit)
	}
	return ""
}

func (s *Schema) boundObjection(n float64) string {
	switch {
	case s.Min != nil && s.Min.Exclusive && n <= s.Min.Value:
		return fmt.Sprintf("must be above %s", decimal(s.Min.Value))
	case s.Min != nil && n < s.Min.Value:
		return fmt.Sprintf("must be at least %s", decimal(s.Min.Value))
	case s.Max != nil && s.Max.Exclusive && n >= s.Max.Value:
		return fmt.Sprintf("must be below %s", decimal(s.Max.Value))
	case s.Max != nil && n > s.Max.Value:
		return fmt.Sprintf("must be at most %s", decimal(s.Max.Value))
	}
	return ""
}

// precisionObjection refuses a number that may have been rounded on its way here.
// Crossplane passes numbers as doubles, in which 2^53+1 is already 2^53.
func (s *Schema) precisionObjection(n float64) string {
	const maxExact = 1<<53 - 1
	switch {
	case math.Abs(n) <= maxExact:
		return ""
	case s.Type == Any || s.Type == IntOrString:
		return "is too large to stay exact as a number" + claim.QuoteHint
	}
	return fmt.Sprintf("is too large to stay exact as a number; the limit is %d, and a larger value needs a field that takes text", maxExact)
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
