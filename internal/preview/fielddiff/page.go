package fielddiff

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/purlin-dev/purlin/composer/redact"
)

// width is that of a terminal, and about that of a comment on a pull request.
const width = 80

// A Page collects lines of text. What cannot be seen is escaped, so that
// text from a claim or a module can neither steer a terminal nor hide.
type Page struct{ b strings.Builder }

func (p *Page) String() string { return p.b.String() }

// Line adds one line, however long.
func (p *Page) Line(format string, args ...any) {
	p.b.WriteString(redact.Escaped(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")) + "\n")
}

// Wrap adds text after a prefix, with further lines indented as far.
func (p *Page) Wrap(prefix, text string) {
	line, bare := prefix, true
	for word := range strings.FieldsSeq(text) {
		if !bare && length(line)+1+length(word) > width {
			p.Line("%s", line)
			line, bare = strings.Repeat(" ", length(prefix)), true
		}
		if !bare {
			line += " "
		}
		line, bare = line+word, false
	}
	p.Line("%s", line)
}

// Field adds a difference, on one line if it fits, and a note after it.
func (p *Page) Field(indent string, f Field, note string) {
	from, to := abridge(f.From, f.To)
	sign, value := "~", from+" -> "+to
	if from == "" {
		sign, value = "+", to
	} else if to == "" {
		sign, value = "-", from
	}
	head := indent + sign + " " + f.Path + note + ":"
	switch indent, lines := indent+"    ", byLine(f); {
	case len(lines) > 0:
		p.Line("%s", head)
		for _, line := range lines {
			p.Line("%s%s", indent, line)
		}
	case length(head)+1+length(value) <= width:
		p.Line("%s %s", head, value)
	case sign != "~" || length(indent+value) <= width:
		p.Line("%s", head)
		p.Line("%s%s", indent, value)
	default:
		p.Line("%s", head)
		p.Line("%s   %s", indent, from)
		p.Line("%s-> %s", indent, to)
	}
}

// abridge cuts from two long values most of the start and the end that they share. It cuts no difference.
func abridge(from, to string) (string, string) {
	const limit, context = 160, 30
	a, b := []rune(from), []rune(to)
	if max(len(a), len(b)) <= limit {
		return from, to
	}
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	cut := func(s []rune) string {
		var before, after string
		if end > context {
			s, after = s[:len(s)-end+context], "..."
		}
		if start > context {
			before, s = "...", s[start-context:]
		}
		return before + string(s) + after
	}
	return cut(a), cut(b)
}

// Folded adds another page as a Markdown code block under a summary. The fence
// is longer than any in the text, which therefore stays text.
func (p *Page) Folded(summary string, open bool, inner *Page) {
	fence, tag := "```", "<details>"
	for strings.Contains(inner.String(), fence) {
		fence += "`"
	}
	if open {
		tag = "<details open>"
	}
	fmt.Fprintf(&p.b, "%s<summary>%s</summary>\n\n%stext\n%s%s\n\n</details>\n", tag, summary, fence, inner, fence)
}

func length(s string) int { return utf8.RuneCountInString(s) }
