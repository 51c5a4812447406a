package fielddiff

import (
	"maps"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
)

// compareLists compares two lists of objects that have no names. Those that are on both sides
// are passed over, wherever they stand, so one that is inserted does not seem to change all after it.
func compareLists(path claim.Path, from, to []any) []Field {
	if hides(from) || hides(to) { // A mask covers only what it is compared with.
		return compareByIndex(path, from, to, 0)
	}
	var fields []Field
	i, j := 0, 0 // Where the items start that have no match.
	unmatched := func(endI, endJ int) {
		if endI-i == endJ-j {
			fields = append(fields, compareByIndex(path, from[i:endI], to[j:endJ], j)...)
		} else {
			fields = slices.Concat(fields, compareByIndex(path, from[i:endI], nil, i), compareByIndex(path, nil, to[j:endJ], j))
		}
		i, j = endI+1, endJ+1
	}
	for next, item := range to {
		if skip := slices.IndexFunc(from[i:], func(old any) bool { return reflect.DeepEqual(old, item) }); skip >= 0 {
			unmatched(i+skip, next)
		}
	}
	unmatched(len(from), len(to))
	return fields
}

func compareByIndex(path claim.Path, from, to []any, first int) []Field {
	at := func(list []any, i int) any {
		if i < len(list) {
			return list[i]
		}
		return nil
	}
	var fields []Field
	for i := range max(len(from), len(to)) {
		fields = append(fields, compare(path.Index(first+i), at(from, i), at(to, i))...)
	}
	return fields
}

// hides reports whether any part of a value is sensitive.
func hides(v any) bool {
	switch v := v.(type) {
	case Masked:
		return v.As == redact.Mask
	case []any:
		return slices.ContainsFunc(v, hides)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), hides)
	}
	return false
}

// reordered reports whether the names that two lists share stand in another order.
func reordered(from, to any, inFrom, inTo map[string]any) bool {
	shared := func(v any, other map[string]any) []any {
		names, _ := outline(v).([]any)
		return slices.DeleteFunc(names, func(name any) bool { return other[name.(string)] == nil })
	}
	a, b := shared(from, inTo), shared(to, inFrom)
	return len(a) == len(b) && !slices.Equal(a, b)
}
