package ref

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The filters that a claim may use.
const (
	URLEncode = "urlencode"
	JSON      = "json"
)

// Typed is the composer's own filter. In JSON text, a string that holds only
// such a reference is replaced whole, so that a list arrives as a list.
const Typed = "typed"

// Verbatim is the composer's own filter for a value that the kubelet will expand. It doubles each dollar.
const Verbatim = "verbatim"

// ObjectRoot is the composer's own root: in a template, $(object.<key>) is the
// final name of one of the node's objects.
const ObjectRoot = "object"

// A Value is what a reference stands for, as compact JSON.
type Value = json.RawMessage

// String returns s as a Value.
func String(s string) Value { return plain.AppendText(nil, s) }

// Marshal returns plain data as JSON, with sorted keys and no HTML escapes.
// Revisions are digests of this form.
func Marshal(v any) Value {
	if o, ok := v.(resource.Object); ok {
		v = map[string]any(o) // That is the type that is encoded without reflection.
	}
	return Value(plain.Encode(v))
}

// AsText returns a string value itself, and any other as JSON.
func AsText(v Value) string {
	if len(v) == 0 || v[0] != '"' {
		return string(v)
	}
	if !slices.Contains(v, '\\') {
		return string(v[1 : len(v)-1])
	}
	var s string
	if err := json.Unmarshal(v, &s); err != nil {
		return string(v)
	}
	return s
}

// Apply returns v as text, passed through the reference's filters.
func (r Ref) Apply(v Value) string {
	for _, f := range r.Filters {
		switch f {
		case URLEncode:
			// A plus is a space only in a query; %20 is one in every part of a URL.
			v = String(strings.ReplaceAll(url.QueryEscape(AsText(v)), "+", "%20"))
		case JSON:
			v = String(string(v))
		case Verbatim:
			v = String(strings.ReplaceAll(AsText(v), "$", "$$"))
		}
	}
	return AsText(v)
}

// A Resolver returns a reference's value, or false to leave it as it was typed.
type Resolver func(Ref) (Value, bool)

// Fill returns plain text with its references replaced and its escapes undone.
func Fill(s string, resolve Resolver) string {
	var b strings.Builder
	for _, p := range Parse(s) {
		if p.Ref == nil {
			b.WriteString(p.Literal)
		} else {
			b.WriteString(p.Ref.text(resolve(*p.Ref)))
		}
	}
	return b.String()
}

// FillJSON is Fill for JSON text. Values are escaped, so they stay text.
func FillJSON(s string, resolve Resolver) string {
	if !strings.Contains(s, "$(") {
		return s
	}
	out := make([]byte, 0, len(s)+64)
	skip := 0
	for _, p := range Parse(s) {
		if p.Ref == nil {
			out, skip = append(out, p.Literal[skip:]...), 0
			continue
		}
		v, ok := resolve(*p.Ref)
		if ok && slices.Contains(p.Ref.Filters, Typed) {
			out, skip = append(out[:len(out)-1], v...), 1 // Drop the quotes on both sides.
			continue
		}
		quoted := String(p.Ref.text(v, ok))
		out = append(out, quoted[1:len(quoted)-1]...)
	}
	return string(out)
}

func (r Ref) text(v Value, known bool) string {
	if known {
		return r.Apply(v)
	}
	r.Filters = slices.DeleteFunc(slices.Clone(r.Filters), func(f string) bool { return f == Typed || f == Verbatim })
	return r.String()
}
