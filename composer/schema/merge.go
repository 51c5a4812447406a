package schema

import (
	"maps"
	"slices"
)

// Merge returns over, with what it lacks taken from under. Objects merge by
// key and lists do not. Once over has made a choice, under's is dropped.
// Neither argument is changed, but the result may share parts of both.
func (s *Schema) Merge(over, under map[string]any) map[string]any {
	out := make(map[string]any, len(over)+len(under))
	maps.Copy(out, over)
	decided := len(s.chosen(over)) > 0
	for name, u := range under {
		o, set := over[name]
		if !set && (!decided || !slices.Contains(s.Choice, name)) {
			out[name] = u
			continue
		}
		om, overIsMap := o.(map[string]any)
		um, underIsMap := u.(map[string]any)
		if overIsMap && underIsMap {
			out[name] = s.child(name).Merge(om, um)
		}
	}
	return out
}

// WithDefaults returns a copy of a checked value with the schema's defaults filled.
func (s *Schema) WithDefaults(v any) any {
	switch t := v.(type) {
	case []any:
		out := make([]any, len(t))
		for i, item := range t {
			out[i] = s.item().WithDefaults(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, max(len(t), len(s.Fields)))
		for name, value := range t {
			out[name] = s.child(name).WithDefaults(value)
		}
		for name, field := range s.Fields {
			if _, set := out[name]; !set && field.Default != nil {
				out[name] = field.WithDefaults(field.Default)
			}
		}
		return out
	}
	return v
}

// AsVariables returns a checked value with its fields under the names that a
// module knows them by. A map's keys are the user's, and stay as they are.
func (s *Schema) AsVariables(v any) any {
	switch t := v.(type) {
	case []any:
		out := make([]any, len(t))
		for i, item := range t {
			out[i] = s.item().AsVariables(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(t))
		for name, value := range t {
			field := s.child(name)
			if field == nil {
				continue
			}
			if _, fixed := s.Fields[name]; fixed && field.Var != "" {
				name = field.Var
			}
			out[name] = field.AsVariables(value)
		}
		return out
	}
	return v
}
