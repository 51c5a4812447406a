package tfplan

import (
	"maps"
	"slices"
	"strconv"
)

// A Value is one side of a change, or a part of one.
type Value struct {
	// JSON has the shape of the provider's schema. A number is a json.Number.
	JSON      any
	Sensitive Marks
	// Unknown marks what only an apply can tell. JSON lacks those parts.
	Unknown Marks
}

// At returns a part of the value, which is empty if there is none.
func (v Value) At(s Step) Value {
	return Value{JSON: s.into(v.JSON), Sensitive: Marks{s.into(v.Sensitive.tree)}, Unknown: Marks{s.into(v.Unknown.tree)}}
}

// A Step leads into an object, by a key, or into a list, by an index.
type Step struct {
	Key    string
	Index  int
	InList bool
}

func (s Step) String() string {
	if s.InList {
		return strconv.Itoa(s.Index)
	}
	return s.Key
}

func (s Step) into(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if !s.InList {
			return v[s.Key]
		}
	case []any:
		if s.InList && s.Index < len(v) {
			return v[s.Index]
		}
	}
	return nil
}

// Steps returns the steps to the parts that any of the values has, or will have, in order.
func Steps(values ...Value) []Step {
	var keys []string
	length := 0
	for _, v := range values {
		for _, tree := range []any{v.JSON, v.Unknown.tree} {
			switch tree := tree.(type) {
			case map[string]any:
				keys = slices.AppendSeq(keys, maps.Keys(tree))
			case []any:
				length = max(length, len(tree))
			}
		}
	}
	slices.Sort(keys)
	var steps []Step
	for _, key := range slices.Compact(keys) {
		steps = append(steps, Step{Key: key})
	}
	for i := range length {
		steps = append(steps, Step{Index: i, InList: true})
	}
	return steps
}

// Marks single out parts of a value. They have its shape, and are true at those parts.
type Marks struct{ tree any }

// Whole reports whether the value itself is marked.
func (m Marks) Whole() bool { return m.tree == true }

// Any reports whether the value or any part of it is marked.
func (m Marks) Any() bool {
	return m.Whole() || slices.ContainsFunc(Steps(Value{JSON: m.tree}), func(s Step) bool { return Marks{s.into(m.tree)}.Any() })
}

// Replace returns a copy of v that has with(part) for each marked part. A part that v lacks is nil.
func (m Marks) Replace(v any, with func(part any) any) any {
	switch marks := m.tree.(type) {
	case bool:
		if marks {
			return with(v)
		}
	case map[string]any:
		if object, ok := v.(map[string]any); ok && object != nil {
			object = maps.Clone(object)
			for key := range marks {
				if part := (Marks{marks[key]}).Replace(object[key], with); part != nil {
					object[key] = part
				}
			}
			return object
		}
	case []any:
		if list, ok := v.([]any); ok {
			list = slices.Clone(list)
			for i := range min(len(list), len(marks)) {
				list[i] = Marks{marks[i]}.Replace(list[i], with)
			}
			return list
		}
	}
	return v
}
