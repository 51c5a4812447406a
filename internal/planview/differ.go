package planview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/internal/redact"
)

const unknown = "(known after apply)"

// A differ lists the leaves that differ between two sides of one resource.
type differ struct {
	secrets  *redact.Set
	maskAll  bool
	replaces []any
	found    []Attribute
}

func (d *differ) walk(path []any, before, after side, unknowns any) {
	inner := steps(before.value, after.value, unknowns)
	// Below the top, a map's keys may be computed from a secret too.
	opaque := before.marked() || after.marked() || d.maskAll && len(path) > 0
	if len(inner) > 0 && !opaque && unknowns != true {
		if isScalar(before.value) || isScalar(after.value) {
			d.leaf(path, scalarOf(before.value), scalarOf(after.value), false, false) // Its type changes.
		}
		for _, step := range inner {
			d.walk(append(slices.Clip(path), step), before.child(step), after.child(step), child(unknowns, step))
		}
		return
	}
	if isUnknown := anyTrue(unknowns); isUnknown || !reflect.DeepEqual(before.value, after.value) {
		d.leaf(path, before.value, after.value, opaque, isUnknown)
	}
}

func (d *differ) leaf(path []any, before, after any, opaque, isUnknown bool) {
	// What takes the place of a secret is one.
	opaque = opaque || reveals(d.secrets, before) || reveals(d.secrets, after)
	a := Attribute{Path: d.name(path), Before: show(before, opaque), After: show(after, opaque), Replaces: d.forces(path)}
	if isUnknown {
		if a.After = unknown; before == nil && !a.Replaces {
			return // Every new resource has dozens of these, and they say nothing.
		}
	}
	d.found = append(d.found, a)
}

func isScalar(v any) bool {
	switch v.(type) {
	case string, json.Number, bool:
		return true
	}
	return false
}

func scalarOf(v any) any {
	if isScalar(v) {
		return v
	}
	return nil
}

func anyTrue(v any) bool {
	return v == true || slices.ContainsFunc(steps(v), func(step any) bool { return anyTrue(child(v, step)) })
}

// show never opens a list or a map: walk has done that where it is safe.
func show(v any, opaque bool) string {
	switch text, isText := v.(string); {
	case v == nil:
		return ""
	case opaque:
		return redact.Mask
	case isText:
		return strconv.Quote(text)
	case isScalar(v):
		return fmt.Sprint(v)
	case reflect.TypeOf(v).Kind() == reflect.Slice:
		return "[" + strings.Repeat("...", min(1, len(steps(v)))) + "]"
	default:
		return "{" + strings.Repeat("...", min(1, len(steps(v)))) + "}"
	}
}

func (d *differ) name(path []any) string {
	var b strings.Builder
	for _, step := range path {
		if key, ok := step.(string); ok {
			b.WriteString("." + redact.Line(d.secrets.Clean(key)))
		} else {
			fmt.Fprintf(&b, "[%v]", step)
		}
	}
	return cmp.Or(strings.TrimPrefix(b.String(), "."), "(all)")
}

// forces reports whether a path lies on, above or below one that forces replacement.
func (d *differ) forces(path []any) bool {
	return slices.ContainsFunc(d.replaces, func(v any) bool {
		forced, _ := v.([]any)
		n := min(len(forced), len(path))
		return slices.EqualFunc(forced[:n], path[:n], func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
	})
}
