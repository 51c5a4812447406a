package plain

import (
	"reflect"
	"slices"
)

// Equal is reflect.DeepEqual, for values with no cycles.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case nil, string, bool, float64:
		return a == b
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && EqualMaps(x, y)
	case []any:
		y, ok := b.([]any)
		return ok && (x == nil) == (y == nil) && slices.EqualFunc(x, y, Equal)
	}
	return reflect.DeepEqual(a, b)
}

// EqualMaps is Equal for maps.
func EqualMaps(a, b map[string]any) bool {
	if len(a) != len(b) || (a == nil) != (b == nil) {
		return false
	}
	if reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() {
		return true
	}
	for key, x := range a {
		if y, ok := b[key]; !ok || !Equal(x, y) {
			return false
		}
	}
	return true
}
