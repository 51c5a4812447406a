// Package fielddiff compares two JSON values field by field, and writes the result
// for a terminal or a pull request. "purlin diff" and "purlin plan" share it.
package fielddiff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

// A Field is one difference. From and To are JSON text, or the words of a
// Masked value, and are empty on the side that lacks the field.
type Field struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// A Masked value is compared, and never shown. It may stand anywhere in a value.
type Masked struct {
	// As is what is shown in its place.
	As    string
	Value any
}

// Hide masks a sensitive value.
func Hide(v any) Masked { return Masked{As: redact.Mask, Value: v} }

// Exact makes each null and each empty list in a value differ from an absent field. It changes v in place.
func Exact(v any) any {
	switch v := v.(type) {
	case nil:
		return Masked{As: "null"}
	case []any:
		if len(v) == 0 {
			return Masked{As: "[]"}
		}
		for i, item := range v {
			v[i] = Exact(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = Exact(item)
		}
	}
	return v
}

// Compare returns the differences between two values as encoding/json decodes
// them. A list of objects with unique names is compared by name.
func Compare(from, to any) []Field { return compare(nil, from, to) }

func compare(path claim.Path, from, to any) []Field {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	// One side's mask covers the other: a value does not stop being a secret by moving.
	if m, ok := from.(Masked); ok && !IsMasked(to) && to != nil && m.As == redact.Mask {
		return compare(path, from, Hide(to))
	}
	if m, ok := to.(Masked); ok && !IsMasked(from) && from != nil && m.As == redact.Mask {
		return compare(path, Hide(from), to)
	}
	if a, b, ok := both(from, to, entries); ok {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(keys)
		var fields []Field
		for _, key := range slices.Compact(keys) {
			fields = append(fields, compare(path.Field(key), a[key], b[key])...)
		}
		if reordered(from, to, a, b) {
			return append(fields, Field{Path: path.Whole(), From: text(outline(from)), To: text(outline(to))})
		}
		if len(fields) > 0 {
			return fields
		}
		// No entry differs, so one side is empty, or of another type.
		if from, to = outline(from), outline(to); reflect.DeepEqual(from, to) {
			return nil
		}
	}
	if a, b, ok := both(from, to, objects); ok {
		return compareLists(path, a, b)
	}
	return []Field{{Path: path.Whole(), From: text(from), To: text(to)}}
}

// outline returns the names in a list, or that there is an object.
func outline(v any) any {
	list, ok := objects(v)
	if !ok && v != nil {
		return map[string]any{}
	}
	var names []any
	for _, item := range list {
		names = append(names, item.(map[string]any)["name"])
	}
	if names == nil {
		return nil
	}
	return names
}

// IsMasked reports whether v is a Masked value.
func IsMasked(v any) bool {
	_, ok := v.(Masked)
	return ok
}

// both reads two values in the same way. An absent one reads as empty.
func both[T any](from, to any, read func(any) (T, bool)) (a, b T, ok bool) {
	a, okA := read(from)
	b, okB := read(to)
	return a, b, (okA || from == nil) && (okB || to == nil)
}

// entries reads an object, or a list of objects with unique names. An entry that
// has only a name and a value, as a variable does, reads as that value.
func entries(v any) (map[string]any, bool) {
	if m, ok := v.(map[string]any); ok {
		return m, true
	}
	list, ok := objects(v)
	named := map[string]any{}
	for _, item := range list {
		m := maps.Clone(item.(map[string]any))
		name, _ := m["name"].(string)
		if _, twice := named[name]; twice || name == "" {
			return nil, false
		}
		switch {
		case len(m) == 1:
			named[name] = m
		case len(m) == 2 && m["value"] != nil:
			named[name] = m["value"]
		default:
			delete(m, "name")
			named[name] = m
		}
	}
	return named, ok
}

// objects reads a list of objects. Any other list is shown whole.
func objects(v any) ([]any, bool) {
	list, ok := v.([]any)
	if !ok || slices.ContainsFunc(list, func(item any) bool { _, ok := item.(map[string]any); return !ok }) {
		return nil, false
	}
	return list, true
}

// text writes a value on one line.
func text(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return ""
	case Masked:
		return v.As
	case []any:
		for _, item := range v {
			parts = append(parts, element(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, text(key)+": "+element(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return spell.JSON(v)
}

func element(v any) string {
	if v == nil {
		return "null"
	}
	return text(v)
}
