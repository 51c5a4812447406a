package catalog

import (
	"slices"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/schema"
)

// readDeprecation reads a field's @renamedFrom and @deprecated.
func readDeprecation(s *schema.Schema, v cue.Value) error {
	for _, a := range v.Attributes(cue.FieldAttr) {
		first, _ := a.String(0) // An attribute with no argument gives "".
		switch {
		case a.Name() == "deprecated" && (first == "" || a.NumArgs() > 1):
			return faultAt(v, `@deprecated takes one piece of advice, such as @deprecated("set size instead")`)
		case a.Name() == "deprecated":
			s.Deprecated = first
		case a.Name() == "renamedFrom" && first == "":
			return faultAt(v, "@renamedFrom takes the field's former names, oldest first")
		case a.Name() == "renamedFrom":
			for i := range a.NumArgs() {
				if name, _ := a.String(i); name != "" && !slices.Contains(s.RenamedFrom, name) {
					s.RenamedFrom = append(s.RenamedFrom, name)
				}
			}
		}
	}
	return nil
}

// readTypeDeprecation reads the attributes of a whole type into the schema of its parameters.
func readTypeDeprecation(params *schema.Schema, v cue.Value) error {
	if err := readDeprecation(params, v); err != nil || len(params.RenamedFrom) == 0 {
		return err
	}
	return faultAt(v, "a type cannot be renamed, since its name is part of each state's; add the new type, and mark this one @deprecated")
}

// refuseSharedName refuses a former name that a claim could mean for two fields.
func refuseSharedName(v cue.Value, s *schema.Schema) error {
	taken := s.FieldNames()
	for _, name := range s.FieldNames() {
		for _, former := range s.Fields[name].RenamedFrom {
			if slices.Contains(taken, former) {
				return faultAt(v, "%s was renamed from %s, which another field is or was called", name, former)
			}
			taken = append(taken, former)
		}
	}
	return nil
}
