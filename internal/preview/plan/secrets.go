package plan

import (
	"encoding/json"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// secrets holds every sensitive value that a run has seen. Terraform's marks are not
// enough: a provider may copy a value to an unmarked attribute or into an error, and
// no mark passes between modules.
type secrets struct{ redact.Set }

// message returns an error's text without the values, and without the lines that hold one too short to mask.
func (s *secrets) message(text string) string {
	lines := strings.Split(s.Clean(text), "\n")
	for i, line := range lines {
		lines[i] = s.Withhold(line)
	}
	return strings.Join(lines, "\n")
}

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

// hide masks each part of a value that holds a secret. An object with one in a key is masked whole.
func (s *secrets) hide(v any) any {
	switch v := v.(type) {
	case string:
		if s.Reveals(v) {
			return fielddiff.Hide(v)
		}
	case json.Number:
		if s.Reveals(v.String()) {
			return fielddiff.Hide(v)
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
				return fielddiff.Hide(v)
			}
			m[key] = s.hide(v[key])
		}
		return m
	}
	return v
}
