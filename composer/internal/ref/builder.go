package ref

import "strings"

// A Builder makes a Text from many pieces, without copying those before each. The zero value is empty.
type Builder struct {
	text    Text
	literal strings.Builder
}

// Literal appends literal text.
func (b *Builder) Literal(s string) { b.literal.WriteString(s) }

// Add appends a reference or literal text.
func (b *Builder) Add(p Part) {
	if p.Ref == nil {
		b.Literal(p.Literal)
		return
	}
	b.text = append(b.Take(), p)
}

// Take returns what was built, and leaves the builder empty.
func (b *Builder) Take() Text {
	t := b.text
	if b.literal.Len() > 0 {
		t = append(t, Part{Literal: b.literal.String()})
	}
	b.text = nil
	b.literal.Reset()
	return t
}

// A processBuilder is a Builder for a ProcessText.
type processBuilder struct {
	Builder
	parts ProcessText
}

func (b *processBuilder) variable(name string) {
	b.parts = append(b.end(), ProcessPart{Variable: name})
}

// end closes the text since the last variable, and returns all the parts.
func (b *processBuilder) end() ProcessText {
	if t := b.Take(); len(t) > 0 {
		b.parts = append(b.parts, ProcessPart{Text: t})
	}
	return b.parts
}
