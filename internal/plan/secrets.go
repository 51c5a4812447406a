package plan

import (
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/change"
	"github.com/purlin-dev/purlin/internal/redact"
)

// secrets holds every sensitive value that a run has seen. Terraform's marks are not
// enough: a provider may copy a value to an unmarked attribute or into an error, and
// no mark passes between modules.
type secrets struct{ redact.Set }

// addState records what a state marks sensitive, and the outputs that the node declares so.
func (s *secrets) addState(st state, declared map[string]graph.Output) {
	for _, o := range st.Outputs {
		if o.Sensitive {
			s.AddJSON(o.Value)
		}
	}
	for _, o := range declared {
		if o.Sensitive {
			s.AddJSON(st.Outputs[o.Secret.Key].Value)
		}
	}
	for _, r := range st.Resources {
		for _, instance := range r.Instances {
			for _, path := range instance.Sensitive {
				v := instance.Attributes
				for _, step := range path {
					v = follow(v, step.Value)
				}
				s.AddJSON(v)
			}
		}
	}
}

// follow takes one step of a state's path: an attribute's name, or an index as {"value": ...}.
func follow(v, step any) any {
	if index, ok := step.(map[string]any); ok {
		step = index["value"]
	}
	switch v := v.(type) {
	case map[string]any:
		key, _ := step.(string)
		return v[key]
	case []any:
		n, _ := step.(json.Number)
		if i, err := n.Int64(); err == nil && i >= 0 && int(i) < len(v) {
			return v[i]
		}
	}
	return v
}

// addPlan records what a plan marks sensitive.
func (s *secrets) addPlan(p *tfjson.Plan) {
	changes := slices.Collect(maps.Values(p.OutputChanges))
	for _, r := range p.ResourceChanges {
		changes = append(changes, r.Change)
	}
	record := func(v any) any { s.AddJSON(v); return v }
	for _, c := range changes {
		replaceMarked(c.Before, c.BeforeSensitive, record)
		replaceMarked(c.After, c.AfterSensitive, record)
	}
}

// replaceMarked returns a value with with(part) for each part at which marks, a
// value of the same shape, is true. An unknown part is marked, and absent.
func replaceMarked(v, marks any, with func(any) any) any {
	if _, masked := v.(change.Masked); masked {
		return v
	}
	switch marks := marks.(type) {
	case bool:
		if marks {
			return with(v)
		}
	case map[string]any:
		if m, ok := v.(map[string]any); ok {
			m = maps.Clone(m)
			for key := range marks {
				if part := replaceMarked(m[key], marks[key], with); part != nil {
					m[key] = part
				}
			}
			return m
		}
	case []any:
		if list, ok := v.([]any); ok {
			list = slices.Clone(list)
			for i := range min(len(list), len(marks)) {
				list[i] = replaceMarked(list[i], marks[i], with)
			}
			return list
		}
	}
	return v
}

// hide masks each part of a value that holds a secret. An object with one in a key is masked whole.
func (s *secrets) hide(v any) any {
	switch v := v.(type) {
	case string:
		if s.Reveals(v) {
			return change.Hide(v)
		}
	case json.Number:
		if s.Reveals(v.String()) {
			return change.Hide(v)
		}
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = s.hide(v[i])
		}
		return list
	case map[string]any:
		m := make(map[string]any, len(v))
		for key := range v {
			if s.Reveals(key) {
				return change.Hide(v)
			}
			m[key] = s.hide(v[key])
		}
		return m
	}
	return v
}
