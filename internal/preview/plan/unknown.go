package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/purlin-dev/purlin/internal/tofu"
)

// A root module's variable cannot be unknown, and a made-up value would give a
// made-up plan. So in the scratch copy, each variable that holds an unknown value
// moves, with its type, into a small child module, and var.NAME becomes
// module.purlin_inputs.NAME. The module stays the root, so its addresses,
// providers, imports and line numbers stay too. Only the validation of such a
// variable is lost.
const (
	inputsModule  = "purlin_inputs"
	knownVariable = "purlin_known"

	// timestamp() is unknown until an apply, and so is whatever is decoded from it.
	unknownString = "timestamp()"
	unknownValue  = "jsondecode(timestamp())"
)

// makeUnknown rewrites the module so that each string of vars that holds the marker
// is unknown. It returns the variables to give the module that results.
func (m *module) makeUnknown(vars map[string]any, marker string) (map[string]any, error) {
	plain, moved := map[string]any{}, map[string]bool{}
	e := encoder{marker: marker, known: []any{}}
	var call, child strings.Builder
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		v, declared := m.variables[name]
		switch {
		case !e.hasUnknown(vars[name]):
			plain[name] = vars[name]
		case declared:
			moved[name] = true
			fmt.Fprintf(&call, "%s = %s\n", name, e.expression(vars[name]))
			fmt.Fprintf(&child, "variable %q {\ntype = %s\n}\n", name, cmp.Or(v.typ, "any"))
			fmt.Fprintf(&child, "output %q {\nvalue = var.%[1]s\nsensitive = %t\n}\n", name, v.sensitive)
		}
	}
	if len(moved) == 0 {
		return plain, nil
	}
	plain[knownVariable] = e.known

	files := map[string][]byte{
		inputsModule + "/main.tf": []byte(child.String()),
		inputsModule + ".tf":      fmt.Appendf(nil, "variable %q {}\nmodule %q {\nsource = \"./%[2]s\"\n%s}\n", knownVariable, inputsModule, &call),
	}
	for name, file := range m.files {
		if body, ok := file.Body.(*hclsyntax.Body); ok {
			files[name] = redirect(file.Bytes, body, moved)
			continue
		}
		var config any
		dec := json.NewDecoder(bytes.NewReader(file.Bytes))
		dec.UseNumber()
		if err := dec.Decode(&config); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		files[name] = marshal(redirectJSON(config, 0, moved))
	}
	for name, text := range files {
		if err := tofu.WriteFile(filepath.Join(m.dir, name), text); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// An encoder writes a partly unknown value as HCL. The known parts, keys included,
// travel as JSON in one variable, so a claim's text is never parsed as HCL.
type encoder struct {
	marker string
	known  []any
}

func (e *encoder) hasUnknown(v any) bool { return bytes.Contains(marshal(v), []byte(e.marker)) }

func (e *encoder) expression(v any) string {
	if !e.hasUnknown(v) {
		e.known = append(e.known, v)
		return fmt.Sprintf("var.%s[%d]", knownVariable, len(e.known)-1)
	}
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, e.expression(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, "("+e.expression(key)+") = "+e.expression(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if v == e.marker {
		return unknownValue
	}
	return unknownString
}

// An edit replaces a range of a file.
type edit struct {
	hcl.Range
	text string
}

// redirect returns a file in native syntax without the moved variables, and with references to their new place.
func redirect(text []byte, body *hclsyntax.Body, moved map[string]bool) []byte {
	var edits []edit
	for _, b := range body.Blocks {
		if b.Type == "variable" && len(b.Labels) == 1 && moved[b.Labels[0]] {
			edits = append(edits, edit{b.Range(), strings.Repeat("\n", b.Range().End.Line-b.Range().Start.Line)})
			continue
		}
		_ = hclsyntax.VisitAll(b, func(n hclsyntax.Node) hcl.Diagnostics { // The visitor finds no errors.
			if a, ok := n.(*hclsyntax.Attribute); ok {
				edits = append(edits, references(a.Expr, moved)...)
			}
			return nil
		})
	}
	return apply(text, edits)
}

// redirectJSON is redirect for a file in JSON syntax, where each string is a template.
func redirectJSON(v any, depth int, moved map[string]bool) any {
	switch v := v.(type) {
	case string:
		if template, diags := hclsyntax.ParseTemplate([]byte(v), "", hcl.InitialPos); !diags.HasErrors() {
			return string(apply([]byte(v), references(template, moved)))
		}
	case []any:
		for i := range v {
			v[i] = redirectJSON(v[i], depth, moved)
		}
	case map[string]any:
		out := map[string]any{}
		for key, value := range v {
			if depth == 0 && key == "variable" && dropVariables(value, moved) == 0 {
				continue
			}
			out[redirectJSON(key, depth, moved).(string)] = redirectJSON(value, depth+1, moved)
		}
		return out
	}
	return v
}

// dropVariables removes the moved variables from JSON blocks, and counts those that are left.
func dropVariables(blocks any, moved map[string]bool) (left int) {
	switch blocks := blocks.(type) {
	case map[string]any:
		maps.DeleteFunc(blocks, func(name string, _ any) bool { return moved[name] })
		return len(blocks)
	case []any:
		for _, b := range blocks {
			left += dropVariables(b, moved)
		}
	}
	return left
}

func references(e hclsyntax.Expression, moved map[string]bool) []edit {
	var edits []edit
	for _, t := range hclsyntax.Variables(e) {
		if t.RootName() != "var" || len(t) < 2 {
			continue
		}
		if name, ok := t[1].(hcl.TraverseAttr); ok && moved[name.Name] {
			edits = append(edits, edit{t[0].SourceRange(), "module." + inputsModule})
		}
	}
	return edits
}

func apply(text []byte, edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return b.Start.Byte - a.Start.Byte })
	for _, e := range slices.Compact(edits) {
		text = slices.Concat(text[:e.Start.Byte], []byte(e.text), text[e.End.Byte:])
	}
	return text
}

// waitsForUnknown explains a plan that failed only because it cannot tell how many
// resources there are. Diagnostics have no codes, so this goes by their words; if
// those change, such a plan is reported as failed.
func waitsForUnknown(err error) string {
	found, ok := errors.AsType[tofu.Diagnostics](err)
	if !ok {
		return ""
	}
	for _, d := range found {
		counts := d.Summary == "Invalid count argument" || d.Summary == "Invalid for_each argument"
		if !counts || !strings.Contains(d.Detail, "until apply") {
			return ""
		}
	}
	return tofu.Place(found[0]) + "a count or for_each needs a value that is unknown until an earlier node is applied"
}
