package plan

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// unknown stands for a value that only an apply can tell.
var unknown = fielddiff.Masked{As: "(known after apply)"}

// markUnknown leaves a part that is masked already as it is.
func markUnknown(part any) any {
	if fielddiff.IsMasked(part) {
		return part
	}
	return unknown
}

// read takes a plan's changes. If exposed names a secret that the module does not
// know for one, any value may derive from it, and none is shown.
func (res *result) read(n *graph.Node, p *tfplan.Plan, s *secrets, exposed string) {
	res.Counts = p.Counts()
	for _, r := range p.Resources {
		resource := Resource{Address: s.Clean(r.Address), Action: r.Action, Imported: r.Imported}
		if r.Action != tfplan.Delete && r.Action != tfplan.Forget {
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

// fields lists the attributes that change. Of a new object's, those that only an apply can tell are left out.
func fields(c tfplan.Change, s *secrets, hideAll bool) []Field {
	hide := func(v any) any {
		if v == nil || fielddiff.IsMasked(v) {
			return v
		}
		return fielddiff.Hide(v)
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
		return c.After.Sensitive.Replace(c.Before.Sensitive.Replace(attributes, hide), hide)
	}
	hidden := func(v any) any {
		attributes, _ := v.(map[string]any)
		for name, value := range attributes {
			attributes[name] = s.hide(value)
		}
		return v
	}
	after := c.After.Unknown.Replace(side(c.After.JSON), markUnknown)

	var out []Field
	for _, f := range fielddiff.Compare(hidden(side(c.Before.JSON)), hidden(after)) {
		forces := slices.ContainsFunc(c.ReplacePaths, func(path claim.Path) bool { return overlaps(f.Path, path) })
		if f.To != unknown.As || forces || c.Action == tfplan.Update {
			out = append(out, Field{f, forces})
		}
	}
	return out
}

// overlaps reports whether a field is at, above or below one of a plan's paths.
func overlaps(field string, path claim.Path) bool {
	under := func(a, b string) bool { return a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(a, b+"[") }
	return under(field, path.Whole()) || under(path.Whole(), field)
}

// changes reports whether a plan makes or changes an output.
func changes(p *tfplan.Plan, o graph.Output) bool {
	c, listed := p.Outputs[o.Secret.Key]
	if !listed {
		return false
	}
	after := c.After.Unknown.Replace(c.After.JSON, markUnknown)
	return reflect.DeepEqual(after, unknown) || !reflect.DeepEqual(pick(c.Before.JSON, o.Field), pick(after, o.Field))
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
func (res *result) keep(n *graph.Node, st state, p *tfplan.Plan) {
	for name, o := range n.Outputs {
		stored := st.Outputs[o.Secret.Key]
		if stored.Sensitive && !o.Sensitive {
			continue // No dependant would treat it as the secret that it is.
		}
		if v := pick(stored.Value, o.Field); v != nil && (p == nil || !changes(p, o)) {
			res.outputs[name] = marshal(v)
		}
	}
	res.keepConstants(n)
}

// keepConstants offers the plain outputs that the catalog gives, and those that are made of what is known.
func (res *result) keepConstants(n *graph.Node) {
	for name, o := range n.Outputs {
		if o.Value != nil && !o.Sensitive {
			res.outputs[name] = o.Value
		}
	}
	for name, d := range n.Derived {
		if v := d.Fill(func(name string) json.RawMessage { return res.outputs[name] }); v != nil {
			res.outputs[name] = v
		}
	}
}
