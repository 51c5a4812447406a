package catalog

import (
	"slices"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// CUE does not close a struct that embeds a definition, at any depth. A
// misspelt floor or sensitive would then be a safeguard that silently is not
// there, so the keys are checked here.

func onlyFields(v cue.Value, known ...string) error {
	return eachField(v, func(name string, v cue.Value) error {
		if slices.Contains(known, name) {
			return nil
		}
		return faultAt(v, "unknown field%s", suggest.Hint(name, known))
	})
}

// entriesFit checks each entry of a catalog's types or environments against its definition.
func entriesFit(catalog cue.Value, section string) error {
	shape := field(catalog.LookupPath(definition("shapes")), section)
	return eachField(field(catalog, section), func(_ string, v cue.Value) error { return fits(v, shape) })
}

func fits(v, shape cue.Value) error {
	if v.IncompleteKind() != cue.StructKind || shape.IncompleteKind() != cue.StructKind || v.Err() != nil {
		return nil //nolint:nilerr // Validation reports that error, with its place.
	}
	known := map[string]cue.Value{}
	for it, err := shape.Fields(cue.Optional(true)); err == nil && it.Next(); {
		known[it.Selector().Unquoted()] = it.Value()
	}
	others := shape.LookupPath(cue.MakePath(cue.AnyString))
	return eachField(v, func(name string, v cue.Value) error {
		if f, ok := known[name]; ok {
			return fits(v, f)
		}
		if others.Exists() {
			return fits(v, others)
		}
		if len(known) == 0 {
			return nil // The shape is {...}.
		}
		return faultAt(v, "unknown field%s", hint(name, known))
	})
}
