package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/change"
)

// unknown stands for a value that only an apply can tell.
var unknown = change.Masked{As: "(known after apply)"}

// read takes a plan's changes. If exposed names a secret that the module does not
// know for one, any value may derive from it, and none is shown.
func (res *result) read(n *graph.Node, p *tfjson.Plan, s *secrets, exposed string) {
	for _, r := range p.ResourceChanges {
		action := actionOf(r)
		if action == "" {
			continue
		}
		res.count(r.Change.Actions)
		resource := Resource{Address: s.Clean(r.Address), Action: action}
		if action != "delete" && action != "forget" {
			resource.Fields = fields(r.Change, s, exposed != "")
		}
		res.Resources = append(res.Resources, resource)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		if changes(p, n.Outputs[name]) && !res.Observed {
			res.Outputs = append(res.Outputs, name)
		}
	}
	if exposed != "" && len(res.Resources) > 0 {
		res.Notes = append(res.Notes, "no value is shown, since the module does not mark its "+exposed+" sensitive")
	}
}

func actionOf(r *tfjson.ResourceChange) string {
	switch a := r.Change.Actions; {
	case r.Mode == tfjson.DataResourceMode:
		return ""
	case len(a) > 1:
		return "replace"
	case !a.NoOp():
		return string(a[0])
	case r.Change.Importing != nil:
		return "import"
	case r.PreviousAddress != "":
		return "move"
	}
	return ""
}

func (c *Counts) count(actions tfjson.Actions) {
	for _, a := range actions {
		switch a {
		case tfjson.ActionCreate:
			c.Add++
		case tfjson.ActionUpdate:
			c.Change++
		case tfjson.ActionDelete:
			c.Destroy++
		}
	}
}

// fields lists the attributes that change. Of a new object's, those that only an apply can tell are left out.
func fields(c *tfjson.Change, s *secrets, hideAll bool) []Field {
	hide := func(v any) any {
		if v == nil {
			return nil
		}
		return change.Hide(v)
	}
	side := func(v any) any {
		// Each side takes the marks of both.
		attributes, _ := v.(map[string]any)
		attributes = maps.Clone(attributes)
		for name, value := range attributes {
			if hideAll {
				attributes[name] = hide(value)
			}
		}
		return replaceMarked(replaceMarked(attributes, c.BeforeSensitive, hide), c.AfterSensitive, hide)
	}
	hidden := func(v any) any {
		attributes, _ := v.(map[string]any)
		for name, value := range attributes {
			attributes[name] = s.hide(value)
		}
		return v
	}
	after := replaceMarked(side(c.After), c.AfterUnknown, func(any) any { return unknown })

	var out []Field
	for _, f := range change.Compare(hidden(side(c.Before)), hidden(after)) {
		forces := slices.ContainsFunc(c.ReplacePaths, func(steps any) bool { return overlaps(f.Path, steps) })
		if f.To != unknown.As || forces || c.Actions.Update() {
			out = append(out, Field{f, forces})
		}
	}
	return out
}

// overlaps reports whether a field is at, above or below one of a plan's paths.
func overlaps(field string, steps any) bool {
	var path claim.Path
	list, _ := steps.([]any)
	for _, step := range list {
		path = path.Field(fmt.Sprint(step))
	}
	under := func(a, b string) bool { return a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(a, b+"[") }
	return under(field, path.String()) || under(path.String(), field)
}

// changes reports whether a plan makes or changes an output.
func changes(p *tfjson.Plan, o graph.Output) bool {
	c := p.OutputChanges[o.Secret.Key]
	if c == nil || c.Actions.NoOp() {
		return false
	}
	after := replaceMarked(c.After, c.AfterUnknown, func(any) any { return unknown })
	return reflect.DeepEqual(after, unknown) || !reflect.DeepEqual(pick(c.Before, o.Field), pick(after, o.Field))
}

func pick(v any, field string) any {
	if field == "" {
		return v
	}
	m, _ := v.(map[string]any)
	return m[field]
}

// keep offers a node's dependants the outputs in its state that the plan, if any,
// leaves alone. A new value is unknown to them even if the plan can tell it: what
// it names may not exist yet, and a data source that looked it up would fail.
func (res *result) keep(n *graph.Node, st state, p *tfjson.Plan) {
	for name, o := range n.Outputs {
		stored := st.Outputs[o.Secret.Key]
		if stored.Sensitive && !o.Sensitive {
			continue // No dependant would treat it as the secret that it is.
		}
		if v := pick(stored.Value, o.Field); v != nil && (p == nil || !changes(p, o)) {
			res.outputs[name] = marshal(v)
		}
	}
}
