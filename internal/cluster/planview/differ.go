package planview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

const unknown = "(known after apply)"

// A differ lists the leaves that differ between two sides of one resource.
type differ struct {
	change  tfplan.Change
	secrets *redact.Set
	maskAll bool
	found   []Attribute
}

func (d *differ) walk(path []tfplan.Step, before, after tfplan.Value) {
	inner := tfplan.Steps(before, after)
	// Below the top, a map's keys may be computed from a secret too.
	opaque := before.Sensitive.Whole() || after.Sensitive.Whole() || d.maskAll && len(path) > 0
	if len(inner) > 0 && !opaque && !after.Unknown.Whole() {
		if isScalar(before.JSON) || isScalar(after.JSON) {
			d.leaf(path, scalarOf(before.JSON), scalarOf(after.JSON), false, false) // Its type changes.
		}
		for _, step := range inner {
			d.walk(append(slices.Clip(path), step), before.At(step), after.At(step))
		}
		return
	}
	if isUnknown := after.Unknown.Any(); isUnknown || !reflect.DeepEqual(before.JSON, after.JSON) {
		d.leaf(path, before.JSON, after.JSON, opaque, isUnknown)
	}
}

func (d *differ) leaf(path []tfplan.Step, before, after any, opaque, isUnknown bool) {
	// What takes the place of a secret is one.
	opaque = opaque || d.reveals(before) || d.reveals(after)
	var names claim.Path
	for _, step := range path {
		names = append(names, step.String())
	}
	a := Attribute{Path: d.name(path), Before: show(before, opaque), After: show(after, opaque), Replaces: d.change.Forces(names)}
	if isUnknown {
		if a.After = unknown; before == nil && !a.Replaces {
			return // Every new resource has dozens of these, and they say nothing.
		}
	}
	d.found = append(d.found, a)
}

func (d *differ) reveals(v any) bool { return isScalar(v) && d.secrets.Reveals(fmt.Sprint(v)) }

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
		return "[" + strings.Repeat("...", min(1, reflect.ValueOf(v).Len())) + "]"
	default:
		return "{" + strings.Repeat("...", min(1, reflect.ValueOf(v).Len())) + "}"
	}
}

func (d *differ) name(path []tfplan.Step) string {
	var b strings.Builder
	for _, step := range path {
		if step.InList {
			fmt.Fprintf(&b, "[%d]", step.Index)
		} else {
			b.WriteString("." + redact.Line(d.secrets.Clean(step.Key)))
		}
	}
	return cmp.Or(strings.TrimPrefix(b.String(), "."), "(all)")
}
