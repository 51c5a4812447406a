package planview

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/internal/redact"
)

// A side is a value, and a tree of the same shape that is true where it is sensitive.
type side struct{ value, marks any }

func (s side) marked() bool { return s.marks == true }

func (s side) child(step any) side { return side{child(s.value, step), child(s.marks, step)} }

func (s side) collect(secrets *redact.Set) {
	if s.marked() {
		secrets.AddJSON(s.value)
		return
	}
	for _, step := range steps(s.marks) {
		s.child(step).collect(secrets)
	}
}

// steps returns the keys and indexes that any of the values has, in order.
func steps(values ...any) []any {
	var keys []string
	length := 0
	for _, v := range values {
		switch v := v.(type) {
		case map[string]any:
			keys = slices.AppendSeq(keys, maps.Keys(v))
		case []any:
			length = max(length, len(v))
		}
	}
	slices.Sort(keys)
	var all []any
	for _, k := range slices.Compact(keys) {
		all = append(all, k)
	}
	for i := range length {
		all = append(all, i)
	}
	return all
}

func child(v, step any) any {
	switch step := step.(type) {
	case string:
		m, _ := v.(map[string]any)
		return m[step]
	case int:
		if list, _ := v.([]any); step < len(list) {
			return list[step]
		}
	}
	return nil
}
