// Package ref is the grammar of references such as $(infra.db.host|urlencode).
//
// Every $(word.word...) is a reference; any other $(...) is left alone. Directly
// before such a shape, $$ stands for one literal dollar. A reference holds no
// character that JSON escapes, so the same grammar reads plain text and JSON text.
package ref

import (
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

// The roots of references to a key of an existing object.
const (
	SecretsRoot = "secrets"
	ConfigsRoot = "configs"
)

var keyKinds = map[string]string{SecretsRoot: "Secret", ConfigsRoot: "ConfigMap"}

// Key splits a reference to a key of an existing object. The kind is empty for any other.
func (r Ref) Key() (kind, name, key string) {
	return keyKinds[r.Root()], r.Path[1], strings.Join(r.Path[2:], ".")
}

// Generated splits $(object.<key>.<name>), which is a value in one of the node's generated Secrets.
func (r Ref) Generated() (object, name string, ok bool) {
	if r.Root() != ObjectRoot || len(r.Path) != 3 {
		return "", "", false
	}
	return r.Path[1], r.Path[2], true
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

// shapes calls fn for each run of dollars s[start:open] that is followed by a
// reference's shape s[open:end].
func shapes(s string, fn func(start, open, end int)) {
	for from := 0; ; {
		i := strings.Index(s[from:], "$(")
		if i < 0 {
			return
		}
		open := from + i + 1
		size := shapeSize(s[open:])
		if size > 0 {
			fn(len(strings.TrimRight(s[:open], "$")), open, open+size)
		}
		from = open + size
	}
}

// shapeSize returns the size of the shape (word.word...|word...) at the start of s, or zero. s starts with its bracket.
func shapeSize(s string) int {
	for at, last := 0, byte('('); ; last = s[at] {
		start := at + 1
		for at = start; at < len(s) && inWord(s[at]); {
			at++
		}
		switch {
		case at == start || at == len(s):
			return 0
		case s[at] == ')' && last != '(':
			return at + 1
		case s[at] == '.' && last != '|', s[at] == '|' && last != '(':
		default:
			return 0
		}
	}
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// Parse splits s into literal text and references. Any text parses.
func Parse(s string) Text {
	if !strings.Contains(s, "$(") && s != "" {
		return Text{{Literal: s}}
	}
	var b Builder
	done := 0
	shapes(s, func(start, open, end int) {
		dollars := open - start
		b.Literal(s[done : start+dollars/2])
		done = end
		if dollars%2 == 0 {
			b.Literal(s[open:end])
			return
		}
		words := strings.Split(s[open+1:end-1], "|")
		b.Add(Part{Ref: &Ref{Path: strings.Split(words[0], "."), Filters: words[1:]}})
	})
	b.Literal(s[done:])
	return b.Take()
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
