package tfplan

import (
	"bytes"
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/redact"
)

// Masked returns the plan as "tofu show -json" writes it, with a mask for each value that it marks sensitive.
// Nothing marks the constants in a module's own text, so it leaves out all but regions, which tell a price.
// A copy of a sensitive value that has lost its mark is still in it: see AddSensitive.
func (p *Plan) Masked() (map[string]any, error) {
	text, err := json.Marshal(p.raw)
	var plan map[string]any
	dec := json.NewDecoder(bytes.NewReader(text))
	if dec.UseNumber(); err != nil || dec.Decode(&plan) != nil {
		return nil, ErrNotAPlan
	}
	delete(plan, "checks") // Their messages have no marks.
	variables, _ := plan["variables"].(map[string]any)
	for name := range variables {
		if p.DeclaresSensitive(name) {
			variables[name] = map[string]any{"value": redact.Mask}
		}
	}
	eachObject(plan, "", func(o map[string]any, _ string) { maskMarked(o) })
	eachObject(plan["configuration"], "", func(o map[string]any, key string) {
		if key != "region" {
			delete(o, "constant_value")
		}
	})
	return plan, nil
}

// markedBy names the fields that mark each value, wherever in a plan they stand beside it. Each side of a change takes the marks of both.
var markedBy = map[string][]string{
	"values": {"sensitive_values"}, "value": {"sensitive"}, "default": {"sensitive"},
	"before": {"before_sensitive", "after_sensitive"}, "after": {"before_sensitive", "after_sensitive"},
}

func maskMarked(o map[string]any) {
	mask := func(part any) any {
		if part == nil {
			return nil
		}
		return redact.Mask
	}
	for name, marks := range markedBy {
		for _, by := range marks {
			if o[name] != nil {
				o[name] = Marks{o[by]}.Replace(o[name], mask)
			}
		}
	}
}

// eachObject visits each JSON object in v, with the key that it stands under, before those inside it.
func eachObject(v any, key string, visit func(o map[string]any, key string)) {
	switch v := v.(type) {
	case map[string]any:
		visit(v, key)
		for name, inner := range v {
			eachObject(inner, name, visit)
		}
	case []any:
		for _, inner := range v {
			eachObject(inner, key, visit)
		}
	}
}
