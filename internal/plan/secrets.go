package plan

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/change"
)

// secrets holds every sensitive string that a run has seen, in the forms in which
// programs print them. Terraform's marks are not enough: a provider may copy a
// value to an unmarked attribute or into an error, and no mark passes between modules.
type secrets struct{ forms map[string]bool }

// shortest is the length below which a string is too likely to be part of an unrelated one.
const shortest = 4

// add records each string in a value.
func (s *secrets) add(v any) {
	switch v := v.(type) {
	case map[string]any:
		s.add(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			s.add(item)
		}
	case json.Number:
		s.add(v.String())
	case string:
		if s.forms == nil {
			s.forms = map[string]bool{}
		}
		quoted, query := marshal(v), url.QueryEscape(v)
		forms := []string{
			v, string(quoted[1 : len(quoted)-1]), query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v), base64.StdEncoding.EncodeToString([]byte(v)),
		}
		for _, form := range append(forms, strings.Split(v, "\n")...) {
			if form = strings.TrimSpace(form); len(form) >= shortest && len(v) >= shortest {
				s.forms[form] = true
			}
		}
	}
}

// addState records what a state marks sensitive, and the outputs that the node declares so.
func (s *secrets) addState(st state, declared map[string]graph.Output) {
	for _, o := range st.Outputs {
		if o.Sensitive {
			s.add(o.Value)
		}
	}
	for _, o := range declared {
		if o.Sensitive {
			s.add(st.Outputs[o.Secret.Key].Value)
		}
	}
	for _, r := range st.Resources {
		for _, instance := range r.Instances {
			for _, path := range instance.Sensitive {
				v := instance.Attributes
				for _, step := range path {
					v = follow(v, step.Value)
				}
				s.add(v)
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
	record := func(v any) any { s.add(v); return v }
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

// redact removes the secrets from text, the longest first.
func (s *secrets) redact(text string) string {
	var found []string
	for form := range s.forms {
		if strings.Contains(text, form) {
			found = append(found, form)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, form := range found {
		text = strings.ReplaceAll(text, form, change.Hide(nil).As)
	}
	return text
}

// hide masks each part of a value that holds a secret. An object with one in a key is masked whole.
func (s *secrets) hide(v any) any {
	switch v := v.(type) {
	case string:
		if s.redact(v) != v {
			return change.Hide(v)
		}
	case json.Number:
		if s.forms[v.String()] {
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
			if s.redact(key) != key {
				return change.Hide(v)
			}
			m[key] = s.hide(v[key])
		}
		return m
	}
	return v
}
