// Package ref is the grammar of references such as $(infra.db.host|urlencode).
//
// Every $(word.word...) is a reference; any other $(...) is left alone. Directly
// before such a shape, $$ stands for one literal dollar. A reference holds no
// character that JSON escapes, so the same grammar reads plain text and JSON text.
package ref

import (
	"regexp"
	"strings"
)

// A Ref is a dotted path and the filters applied to its value, in order.
type Ref struct {
	Path    []string
	Filters []string
}

// Root is the first word of the path.
func (r Ref) Root() string { return r.Path[0] }

// Output splits the path into a node's id and one of its outputs.
func (r Ref) Output() (node, output string) {
	last := len(r.Path) - 1
	return strings.Join(r.Path[:last], "."), r.Path[last]
}

func (r Ref) String() string {
	return "$(" + strings.Join(append([]string{strings.Join(r.Path, ".")}, r.Filters...), "|") + ")"
}

// A Part is a reference or, if Ref is nil, literal text.
type Part struct {
	Literal string
	Ref     *Ref
}

// Text is parsed text. No two literal parts are adjacent.
type Text []Part

var shape = regexp.MustCompile(`^\([\w-]+(\.[\w-]+)+(\|[\w-]+)*\)`)

// shapes calls fn for each run of dollars s[start:open] that is followed by a
// reference's shape s[open:end].
func shapes(s string, fn func(start, open, end int)) {
	for from := 0; ; {
		i := strings.Index(s[from:], "$(")
		if i < 0 {
			return
		}
		open := from + i + 1
		size := len(shape.FindString(s[open:]))
		if size > 0 {
			fn(len(strings.TrimRight(s[:open], "$")), open, open+size)
		}
		from = open + size
	}
}

// Parse splits s into literal text and references. Any text parses.
func Parse(s string) Text {
	var t Text
	done := 0
	shapes(s, func(start, open, end int) {
		dollars := open - start
		t = t.WithLiteral(s[done : start+dollars/2])
		done = end
		if dollars%2 == 0 {
			t = t.WithLiteral(s[open:end])
			return
		}
		words := strings.Split(s[open+1:end-1], "|")
		t = append(t, Part{Ref: &Ref{Path: strings.Split(words[0], "."), Filters: words[1:]}})
	})
	return t.WithLiteral(s[done:])
}

// WithLiteral returns t with literal text appended.
func (t Text) WithLiteral(s string) Text {
	if s == "" {
		return t
	}
	if last := len(t) - 1; last >= 0 && t[last].Ref == nil {
		t[last].Literal += s
		return t
	}
	return append(t, Part{Literal: s})
}

// String returns the text that parses back to t.
func (t Text) String() string {
	var b strings.Builder
	for i, p := range t {
		if p.Ref != nil {
			b.WriteString(p.Ref.String())
			continue
		}
		b.WriteString(Escape(p.Literal))
		if i < len(t)-1 {
			b.WriteString(p.Literal[len(strings.TrimRight(p.Literal, "$")):])
		}
	}
	return b.String()
}

// Escape returns the text that parses to the literal s.
func Escape(s string) string {
	var b strings.Builder
	done := 0
	shapes(s, func(start, open, _ int) {
		b.WriteString(s[done:open])
		done = start
	})
	if b.Len() == 0 {
		return s
	}
	return b.String() + s[done:]
}

// Refs returns the references in t.
func (t Text) Refs() []Ref {
	var refs []Ref
	for _, p := range t {
		if p.Ref != nil {
			refs = append(refs, *p.Ref)
		}
	}
	return refs
}

// Alone returns the reference that t consists of, or nil.
func (t Text) Alone() *Ref {
	if len(t) != 1 {
		return nil
	}
	return t[0].Ref
}
