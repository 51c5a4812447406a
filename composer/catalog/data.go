package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// literal returns plain data as a CUE expression. It goes by way of JSON, so
// that text is never read as CUE, and a whole float64 arrives as an int.
func literal(v any) ast.Expr {
	text, ok := v.(json.RawMessage)
	if !ok {
		text = ref.Marshal(v)
	}
	expr, err := cuejson.Extract("claim", text)
	if err != nil {
		panic(err) // The text was just encoded.
	}
	return expr
}

// decode reads a concrete CUE value into a Go one, keeping numbers as they are spelt.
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
	if err := dec.Decode(into); err != nil {
		return faultAt(v, "%v", err)
	}
	return nil
}

// convert gives checked data a typed view. A field that a catalog's own schema
// has given another type is one that Go does not act on, and is left zero.
func convert(data, into any) { _ = json.Unmarshal(ref.Marshal(data), into) }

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
