package reference

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/schema"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

var fieldColumns = []string{"Field", "Type", "Default", "Description"}

// fieldRows returns a row for a field, and one for each below it.
func fieldRows(path string, s *schema.Schema, notes ...string) [][]string {
	fallback := ""
	switch text := spell.JSON(s.Default); {
	case s.Required:
		fallback = "required"
	case text != "null" && text != "{}" && text != "[]":
		fallback = code(text)
	}
	rows := [][]string{{code(path), typeOf(s), fallback, sentences(prose(s.Deprecation()), prose(s.Description), formerNames(s), constraints(s), sentences(notes...))}}
	for s.Elem != nil && len(s.Fields) == 0 {
		path += map[schema.Type]string{schema.Array: "[]", schema.Object: ".<key>"}[s.Type]
		s = s.Elem
	}
	for _, name := range s.FieldNames() {
		rows = append(rows, fieldRows(path+"."+name, s.Fields[name])...)
	}
	return rows
}

func formerNames(s *schema.Schema) string {
	if len(s.RenamedFrom) == 0 {
		return ""
	}
	return "It was called " + codes(s.RenamedFrom) + "."
}

func typeOf(s *schema.Schema) string {
	switch {
	case s.Type == schema.Array:
		return "list of " + typeOf(s.Elem)
	case s.Elem != nil && len(s.Fields) == 0:
		return "map of " + typeOf(s.Elem)
	case s.Type == schema.IntOrString:
		return "integer or string"
	}
	return cmp.Or(string(s.Type), "any")
}

// constraints says what a value must satisfy, and then what the elements of a list or a map must.
func constraints(s *schema.Schema) string {
	var all []string
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if len(s.Enum) > 0 {
		values := make([]string, len(s.Enum))
		for i, v := range s.Enum {
			values[i] = spell.JSON(v)
		}
		add("One of %s.", codes(values))
	}
	all = append(all, bound(s.Min, "At least", "Above"), bound(s.Max, "At most", "Below"))
	if s.MinLength > 0 {
		add("Length at least %d.", s.MinLength)
	}
	if s.MaxLength > 0 {
		add("Length at most %d.", s.MaxLength)
	}
	for _, p := range s.Patterns {
		add("Matches %s.", code(p.String()))
	}
	if s.KeyFormat != "" {
		add("Keys have the format %s.", code(s.KeyFormat))
	}
	if s.Format != "" {
		add("Format %s.", code(s.Format))
	}
	all = append(all, choice(s), references[s.Refs])
	if s.Sensitive {
		add("Sensitive: it cannot stand in a claim.")
	}
	if s.Elem != nil {
		all = append(all, constraints(s.Elem))
	}
	return strings.Join(all, " ")
}

var references = map[schema.Refs]string{
	schema.NameRefs:      "Takes an output that names one, such as `$(infra.db.secretName)`.",
	schema.ConstantRefs:  "Takes references to the claim and the environment.",
	schema.PlainRefs:     "Takes references to plain values.",
	schema.SensitiveRefs: "Takes references, sensitive ones too.",
	schema.EnvRefs:       "Takes every kind of reference.",
}

func bound(b *schema.Bound, inclusive, exclusive string) string {
	if b == nil {
		return ""
	}
	words := inclusive
	if b.Exclusive {
		words = exclusive
	}
	return words + " " + strconv.FormatFloat(b.Value, 'f', -1, 64) + "."
}

func choice(s *schema.Schema) string {
	switch {
	case len(s.Choice) == 0:
		return ""
	case s.ChoiceRequired:
		return "Set exactly one of " + codes(s.Choice) + "."
	}
	return "Set at most one of " + codes(s.Choice) + "."
}
