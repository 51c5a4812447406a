package reference

import (
	"bytes"
	"fmt"
	"strings"
)

// A page is Markdown under construction.
type page struct{ bytes.Buffer }

func newPage(title string) *page {
	p := &page{}
	fmt.Fprintf(p, "%s# %s\n", header, title)
	return p
}

func (p *page) heading(title string) { p.paragraph("## " + title) }

func (p *page) paragraph(text string) {
	if text != "" {
		fmt.Fprintf(p, "\n%s\n", text)
	}
}

// table writes nothing if there are no rows.
func (p *page) table(columns []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	inCell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", inCell.Replace(cell))
		}
		p.WriteString("|\n")
	}
}

// prose keeps a description's <placeholders> from being read as HTML, and its dollars as mathematics. Code spans stay.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "$", `\$`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func code(text string) string {
	if strings.Contains(text, "`") {
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}

func codes(texts []string) string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = code(text)
	}
	return strings.Join(all, ", ")
}

func sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
