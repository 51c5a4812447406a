// Package planview turns a Terraform plan in JSON, which holds every value in
// the clear, into what an approver may see.
package planview

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/internal/redact"
)

// A Plan holds no sensitive value.
type Plan struct {
	Resources []Resource `json:"resources"`
	// Outputs names those that change. The catalog, not the plan, knows which are sensitive.
	Outputs []string `json:"outputs,omitempty"`
	Add     int      `json:"add"`
	Change  int      `json:"change"`
	Destroy int      `json:"destroy"`
	// Untracked lists the variables that come from a Secret, and that the module
	// does not declare sensitive. Terraform then marks nothing that is computed
	// from them, so every value is masked.
	Untracked []string `json:"untracked,omitempty"`
}

// An Action is what a plan does with a resource.
type Action string

// The actions that a Resource can have.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Destroy Action = "destroy"
	Forget  Action = "forget"
	Import  Action = "import"
	Move    Action = "move"
)

// A Resource is one that the plan changes.
type Resource struct {
	Address    string      `json:"address"`
	Action     Action      `json:"action"`
	Attributes []Attribute `json:"attributes,omitempty"`
}

// An Attribute is a value that changes. Before and After are text to show, and empty for null.
type Attribute struct {
	Path     string `json:"path"`
	Before   string `json:"before,omitempty"`
	After    string `json:"after,omitempty"`
	Replaces bool   `json:"replaces,omitempty"`
}

const unknown = "(known after apply)"

// Read decodes a plan. It masks what Terraform marks sensitive, wherever else
// that value appears, and the values in secrets, to which it adds. inputs names
// the variables whose values come from a Secret.
func Read(r io.Reader, secrets *redact.Set, inputs []string) (*Plan, error) {
	var raw tfjson.Plan
	raw.UseJSONNumber(true)
	if json.NewDecoder(r).Decode(&raw) != nil {
		return nil, errors.New("it is not a Terraform plan in JSON") // The decoder's error may quote a value.
	}
	p := &Plan{Resources: []Resource{}, Untracked: untracked(&raw, inputs)}
	collect(&raw, secrets)
	for _, rc := range raw.ResourceChanges {
		action := actionOf(rc)
		if action == "" {
			continue
		}
		p.count(action)
		d := differ{secrets: secrets, maskAll: len(p.Untracked) > 0, replaces: rc.Change.ReplacePaths}
		if c := rc.Change; action != Destroy && action != Forget {
			d.walk(nil, side{c.Before, c.BeforeSensitive}, side{c.After, c.AfterSensitive}, c.AfterUnknown)
		}
		p.Resources = append(p.Resources, Resource{Address: redact.Line(secrets.Clean(rc.Address)), Action: action, Attributes: d.found})
	}
	for _, name := range slices.Sorted(maps.Keys(raw.OutputChanges)) {
		if c := raw.OutputChanges[name]; c != nil && !c.Actions.NoOp() {
			p.Outputs = append(p.Outputs, redact.Line(name))
		}
	}
	return p, nil
}

func (p *Plan) count(a Action) {
	if a == Create || a == Replace {
		p.Add++
	}
	if a == Destroy || a == Replace {
		p.Destroy++
	}
	if a == Update {
		p.Change++
	}
}

// actionOf is empty for a resource that stays as it is. An action that we do not
// know is shown under its own name: leaving it out would hide a change.
func actionOf(rc *tfjson.ResourceChange) Action {
	if rc == nil || rc.Change == nil {
		return ""
	}
	switch a := rc.Change.Actions; {
	case a.Replace():
		return Replace
	case a.Delete():
		return Destroy
	case a.NoOp() && rc.Change.Importing != nil:
		return Import
	case a.NoOp() && rc.PreviousAddress != "":
		return Move
	case a.NoOp() || a.Read():
		return ""
	default:
		return Action(redact.Line(strings.Trim(fmt.Sprint(a), "[]")))
	}
}

func declaredSensitive(raw *tfjson.Plan, variable string) bool {
	if raw.Config == nil || raw.Config.RootModule == nil {
		return false
	}
	v := raw.Config.RootModule.Variables[variable]
	return v != nil && v.Sensitive
}

func untracked(raw *tfjson.Plan, inputs []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(inputs))), func(name string) bool { return declaredSensitive(raw, name) })
}

// collect adds the plan's own sensitive values. A mark does not survive a trip
// through a provider, so the same value can stand unmarked in another attribute.
func collect(raw *tfjson.Plan, secrets *redact.Set) {
	for name, v := range raw.Variables {
		if v != nil && declaredSensitive(raw, name) {
			secrets.AddJSON(v.Value)
		}
	}
	changes := slices.Collect(maps.Values(raw.OutputChanges))
	for _, c := range changes {
		// An output that only the catalog calls sensitive is known by its present value.
		if c != nil && reveals(secrets, c.Before) {
			secrets.AddJSON(c.After)
		}
	}
	for _, rc := range raw.ResourceChanges {
		if rc != nil {
			changes = append(changes, rc.Change)
		}
	}
	for _, c := range changes {
		if c != nil {
			side{c.Before, c.BeforeSensitive}.collect(secrets)
			side{c.After, c.AfterSensitive}.collect(secrets)
		}
	}
}

func reveals(secrets *redact.Set, v any) bool {
	switch v := v.(type) {
	case string:
		return secrets.Reveals(v)
	case json.Number:
		return secrets.Reveals(v.String())
	}
	return false
}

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
