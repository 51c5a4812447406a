package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// literal returns plain data as a CUE expression. It goes by way of JSON, so
// that text is never read as CUE, and a whole float64 arrives as an int.
func literal(v any) ast.Expr {
	text, ok := v.(json.RawMessage)
	if !ok {
		text = ref.Marshal(v)
	}
	// JSON may hold a byte-order mark as it is, and CUE may not.
	text = bytes.ReplaceAll(text, []byte("\ufeff"), []byte(`\ufeff`))
	expr, err := cuejson.Extract("claim", text)
	if err != nil {
		panic(err) // The text was just encoded.
	}
	return expr
}

// decode reads a concrete CUE value into a Go one, keeping numbers as they are spelt.
// It refuses a key that it has no place for: one under a condition escapes the check on loading.
func decode(v cue.Value, into any) error {
	text, err := v.MarshalJSON()
	if err != nil {
		if all := v.Validate(cue.Concrete(true)); all != nil {
			err = all // It says where, and not just what.
		}
		return plain(err)
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	if err := dec.Decode(into); err != nil {
		return faultAt(v, "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// pathBelow returns where the first of CUE's errors lies, relative to v.
func pathBelow(v cue.Value, err error) claim.Path {
	full := cueerrors.Errors(err)[0].Path()
	path := slices.Clone(full[min(len(full), len(v.Path().Selectors())):])
	for i, name := range path {
		if s, err := strconv.Unquote(name); err == nil {
			path[i] = s
		}
	}
	return path
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// object returns the map at a key, which is nil if there is none.
func object(m map[string]any, key string) map[string]any {
	o, _ := m[key].(map[string]any)
	return o
}

func field(v cue.Value, name string) cue.Value { return v.LookupPath(cue.MakePath(cue.Str(name))) }

func definition(name string) cue.Path { return cue.MakePath(cue.Def(name)) }

// eachField calls fn for every field of v, and returns all their errors.
func eachField(v cue.Value, fn func(name string, v cue.Value) error) error {
	it, err := v.Fields()
	if err != nil && v.Err() == nil && v.IncompleteKind() == cue.StructKind {
		return faultAt(v, "is a choice between structs, and must be one; in a policy, write a | b as matchN(>0, [a, b])")
	}
	if err != nil {
		return plain(err)
	}
	var errs []error
	for it.Next() {
		errs = append(errs, fn(it.Selector().Unquoted(), it.Value()))
	}
	return errors.Join(errs...)
}

// hint suggests one of a map's keys for an unknown word.
func hint[V any](word string, known map[string]V) string {
	return suggest.Hint(word, slices.Collect(maps.Keys(known)))
}
