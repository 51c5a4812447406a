package catalog

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/schema"
)

// A schema gives each field one place and one name in the module. A field that it cannot
// list would be dropped, or sent under the claim's name for it, so these shapes are refused.

func unionFault(v cue.Value) error {
	return faultAt(v, "is a choice between structs; write one struct, and mark its alternatives @oneOf()")
}

// refuseStructsIn checks the alternatives of a union, or the items of a tuple.
func refuseStructsIn(v cue.Value, parts []cue.Value, depth int) error {
	for _, part := range parts {
		s, err := walk(part, depth+1)
		if err != nil {
			return err
		}
		for ; s != nil; s = s.Elem {
			if len(s.Fields) > 0 {
				return faultAt(v, "holds a struct in a union or a tuple; give the struct a field of its own")
			}
		}
	}
	return nil
}

// refuseConditional checks that what stands under a condition in v only narrows the fields of s.
func refuseConditional(v cue.Value, text ast.Node, s *schema.Schema) error {
	if s.Type != schema.Object || s.Elem != nil {
		return nil
	}
	for _, f := range fieldsIn(text) {
		name := labelOf(f)
		if name == "" || isHelper(f) {
			continue
		}
		if s.Fields[name] == nil {
			return faultAt(v, "declares %s only under a condition; declare it outside as well, as %s?: with its type and attributes", name, name)
		}
		if err := refuseConditional(v, f.Value, s.Fields[name]); err != nil {
			return err
		}
	}
	return nil
}

// refuseSharedVariable checks that no two fields reach the module under one name. Below the top, one with no @var keeps its own.
func refuseSharedVariable(v cue.Value, s *schema.Schema, depth int) error {
	setBy := map[string]string{}
	for _, name := range s.FieldNames() {
		variable := s.Fields[name].Var
		if depth > 0 {
			variable = cmp.Or(variable, name)
		}
		if other := setBy[variable]; other != "" && variable != "" {
			return faultAt(v, "%s and %s both set the variable %s, and one would be lost; remove one, or give it another @var", other, name, variable)
		}
		setBy[variable] = name
	}
	return nil
}

// refuseTextBounds refuses a bound such as <="4Gi" on a field, which CUE would compare letter by letter.
func refuseTextBounds(v cue.Value, s *schema.Schema) error {
	if bound := unitBound.FindString(strings.Join(s.Unread, " ")); bound != "" {
		return faultAt(v, "%s would compare text; put that bound in a policy, which compares by value, or take a number", bound)
	}
	return nil
}

// keysOf returns the schema of a map's keys, or nil if it takes any. CUE lets a key
// that matches no pattern pass unchecked.
func keysOf(v cue.Value, patterns []cue.Value) (*schema.Schema, error) {
	if len(patterns) == 0 || slices.ContainsFunc(patterns, isBare) {
		return nil, nil
	}
	keys := &schema.Schema{Type: schema.String}
	if constrain(keys, disjuncts(patterns[0])); len(patterns) > 1 || len(keys.Unread) > 0 {
		return nil, faultAt(v, `has keys that cannot be checked; give it one pattern, such as [=~"^a"] or ["a" | "b"]`)
	}
	return keys, nil
}
