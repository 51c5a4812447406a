package importer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cuelang.org/go/cue"
	"github.com/zclconf/go-cty/cty"
)

// A schemaWriter writes shapes as CUE.
type schemaWriter struct {
	ctx *cue.Context
	// note reports something that is not carried, by its path in the module.
	note func(path, format string, args ...any)
	// imports holds the packages that the text uses.
	imports map[string]bool
	// sensitive is set while the variable being written is, and so covers the attributes inside it.
	sensitive bool
}

// field returns the declaration of f, and its default if that is for the caller to attach.
func (w *schemaWriter) field(f *field, path string, nested bool) (declaration, fallback string) {
	if f.name != camel(f.variable) {
		w.note(path, keepsSpelling)
	}
	typ, doc := w.shape(f.shape, path), f.doc
	fallback, stated := w.fallback(f, typ, path)
	if stated != "" {
		doc = strings.TrimSpace(doc + "\n\nLeft out, the module uses " + stated + ".")
	}

	marker := ""
	switch {
	case f.required:
		marker = "!"
	case fallback == "":
		marker = "?"
	case nested && f.shape.kind == listKind:
		// Outside the disjunction, the elements' type and attributes can still be looked up.
		typ, fallback = typ+" & (*"+fallback+" | _)", ""
	case nested:
		others := slices.DeleteFunc(w.choices(f.shape, typ), func(c string) bool { return c == fallback })
		typ, fallback = strings.Join(append([]string{"*" + fallback}, others...), " | "), ""
	}
	attributes := varAttribute(f.variable)
	if f.sensitive {
		attributes += " @sensitive()"
	}
	return fmt.Sprintf("%s%s%s: %s %s\n", comment(doc), label(f.name), marker, typ, attributes), fallback
}

// choices splits the text of an enum into its values. Any other type is one choice.
func (w *schemaWriter) choices(s *shape, typ string) []string {
	if values := w.enum(s); len(values) > 0 {
		return values
	}
	return []string{typ}
}

// fallback returns the module's default for f in one of two roles: as a CUE default, or to be stated in the doc.
//
// Only a scalar or a list of scalars becomes a CUE default. CUE would merge a default struct into a given one that
// agrees with it, where Terraform takes the given one alone.
func (w *schemaWriter) fallback(f *field, typ, path string) (carried, stated string) {
	if f.fallback.IsNull() {
		return "", ""
	}
	text, ok := dataLiteral(f.fallback, f.shape)
	switch {
	case text == "{}":
		return "", ""
	case w.sensitive:
		w.note(path, "its default is left to the module, because it is sensitive")
		return "", ""
	case !ok:
		w.note(path, "its default is left to the module, because JSON cannot hold it exactly")
		return "", ""
	case !isFlat(f.fallback):
		w.note(path, "its default is left to the module and stated in the description, because it has nested values")
		return "", text
	case strings.Contains(text, "$("):
		w.note(path, "its default is left to the module and stated in the description, because $(...) in it could be read as a reference")
		return "", text
	case !w.admits(typ, text):
		w.note(path, "its default is left to the module and stated in the description, because it fails the validation")
		return "", text
	}
	return text, ""
}

func (w *schemaWriter) shape(s *shape, path string) string {
	if s.tuple {
		w.note(path, "is a tuple: its length is carried, but not the types of its elements")
	}
	if values := w.enum(s); len(values) > 0 {
		return strings.Join(values, " | ")
	}
	var base string
	switch s.kind {
	case anyKind:
		return "_"
	case boolKind:
		return "bool"
	case mapKind:
		return "{[string]: " + w.shape(s.elem, path+"[*]") + "}"
	case objectKind:
		var b strings.Builder
		for _, f := range s.fields {
			declaration, _ := w.field(f, path+"."+f.variable, true)
			b.WriteString(declaration)
		}
		return "{\n" + b.String() + "}"
	case listKind:
		elem := w.shape(s.elem, path+"[*]")
		if s.elem.enum != nil || s.elem.terms != nil {
			elem = "(" + elem + ")"
		}
		base = "[..." + elem + "]"
	case stringKind:
		base = "string"
	case numberKind:
		base = "number"
		if s.integer {
			base = "int"
		}
	}
	typ := strings.Join(append([]string{base}, s.terms...), " & ")
	if s.enum != nil || s.kind != listKind && w.compile(typ).Err() != nil {
		w.note(path, "its validations are not carried, because no value passes them all")
		return base
	}
	for _, term := range s.terms {
		if pkg, _, _ := strings.Cut(term, "."); pkg == "list" || pkg == "strings" {
			w.imports[pkg] = true
		}
	}
	return typ
}

// enum returns, as literals, those of the shape's listed values that pass its other constraints.
func (w *schemaWriter) enum(s *shape) []string {
	var values []string
	for _, v := range s.enum {
		if q := quote(v); !slices.Contains(values, q) && (s.terms == nil || w.admits(strings.Join(s.terms, " & "), q)) {
			values = append(values, q)
		}
	}
	return values
}

func (w *schemaWriter) admits(typ, value string) bool {
	return w.compile("("+typ+") & "+value).Validate(cue.Concrete(true)) == nil
}

func (w *schemaWriter) compile(expr string) cue.Value {
	return w.ctx.CompileString(expr, cue.InferBuiltins(true))
}

// isFlat reports whether v is a scalar or a list of scalars.
func isFlat(v cty.Value) bool {
	if t := v.Type(); t.IsListType() || t.IsSetType() || t.IsTupleType() {
		return !slices.ContainsFunc(v.AsValueSlice(), func(e cty.Value) bool { return e.IsNull() || !e.Type().IsPrimitiveType() })
	}
	return v.Type().IsPrimitiveType()
}

// dataLiteral returns v as a claim would spell it, if it can.
func dataLiteral(v cty.Value, s *shape) (string, bool) {
	switch t := v.Type(); {
	case !v.IsKnown():
		return "", false
	case v.IsNull():
		return "null", true
	case t == cty.String:
		return quote(v.AsString()), true
	case t == cty.Bool:
		return fmt.Sprint(v.True()), true
	case t == cty.Number:
		return number(v)
	}
	keyed := v.Type().IsMapType() || v.Type().IsObjectType()
	var parts []string
	for key, value := range v.Elements() {
		prefix, inner := "", &shape{}
		if s.elem != nil {
			inner = s.elem
		}
		if keyed {
			prefix = label(key.AsString()) + ": "
			if f := s.field(key.AsString()); f != nil {
				if value.IsNull() {
					continue
				}
				prefix, inner = label(f.name)+": ", f.shape
			}
		}
		text, ok := dataLiteral(value, inner)
		if !ok {
			return "", false
		}
		parts = append(parts, prefix+text)
	}
	if keyed {
		return "{" + strings.Join(parts, ", ") + "}", true
	}
	return "[" + strings.Join(parts, ", ") + "]", true
}

// comment returns text as a doc comment, without the characters that could end one or that CUE refuses.
func comment(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsGraphic(r) {
				return r
			}
			return ' '
		}, line)
		b.WriteString(strings.TrimRightFunc("// "+line, unicode.IsSpace) + "\n")
	}
	return b.String()
}
