// Package screen lays out what package cluster finds, for a person to read.
//
// On a terminal, text is wrapped and coloured. Anywhere else a message stays on
// one line, for grep. A command is never wrapped, so that it can be copied.
package screen

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Screen knows how its output will be seen.
type Screen struct {
	// Width is zero for output that is not wrapped.
	Width  int
	Colour bool
	// Program is what to type for purlin.
	Program string
	// Flags end each suggested command, so that it reaches the same cluster.
	Flags []string
}

// For returns the screen for a writer.
func For(w io.Writer) Screen {
	const narrowest, usual = 40, 80
	s := Screen{Program: "purlin"}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		s.Width, s.Colour = usual, os.Getenv("NO_COLOR") == ""
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			s.Width = max(width, narrowest)
		}
	}
	return s
}

// Clear starts a terminal's screen afresh.
const Clear = "\x1b[H\x1b[2J"

// A style is the parameter of a terminal's "select graphic rendition".
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s Screen) paint(st style, text string) string {
	if !s.Colour || st == plain || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

var painted = regexp.MustCompile("\x1b\\[[0-9]*m")

func width(text string) int { return utf8.RuneCountInString(painted.ReplaceAllString(text, "")) }

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }

// wrap writes text after a first prefix, and what does not fit after another. A
// word that is too long for a line is left whole: it is a name, and will be copied.
func (s Screen) wrap(b *strings.Builder, first, rest string, st style, text string) {
	const leastRoom = 20
	for {
		cut := len(text)
		if room := max(s.Width-width(first), leastRoom); s.Width > 0 && width(text) > room {
			cut = breakAt(text, room)
		}
		b.WriteString(strings.TrimRight(first+s.paint(st, text[:cut]), " ") + "\n")
		if first, text = rest, strings.TrimLeft(text[cut:], " "); text == "" {
			return
		}
	}
}

// breakAt returns the last space within room, or else the first after it.
func breakAt(text string, room int) int {
	cut, column, started := 0, 0, false
	for i, r := range text {
		if column > room && cut > 0 {
			return cut
		}
		if r == ' ' && started {
			cut = i
		}
		column, started = column+1, started || r != ' '
	}
	if cut == 0 {
		return len(text)
	}
	return cut
}

// Text returns a wrapped paragraph.
func (s Screen) Text(format string, args ...any) string {
	var b strings.Builder
	s.wrap(&b, "", "", plain, fmt.Sprintf(format, args...))
	return b.String()
}

var bare = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command returns a command as it is typed in a shell.
func (s Screen) Command(command ...string) string {
	words := slices.Concat(command, s.Flags)
	for i, w := range words {
		if !bare.MatchString(w) {
			words[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
	}
	if words[0] == "purlin" {
		words[0] = s.Program
	}
	return s.paint(cyan, strings.Join(words, " "))
}

// table aligns rows under a heading. The last column is wrapped in place, or
// on lines of its own if little room is left for it.
func (s Screen) table(b *strings.Builder, heading []string, rows [][]string) {
	const leastRoom = 30
	last := len(heading) - 1
	widths, total := make([]int, last), 0
	for i := range widths {
		widths[i] = width(heading[i]) + 2
		for _, row := range rows {
			widths[i] = max(widths[i], width(row[i])+2)
		}
		total += widths[i]
	}
	start := func(row []string) string {
		var line string
		for i, w := range widths {
			line += pad(row[i], w)
		}
		return line
	}
	if s.Width == 0 || s.Width-total >= leastRoom {
		b.WriteString(s.paint(faint, start(heading)+heading[last]) + "\n")
		for _, row := range rows {
			s.wrap(b, start(row), pad("", total), plain, row[last])
		}
		return
	}
	b.WriteString(s.paint(faint, strings.TrimRight(start(heading), " ")) + "\n")
	for _, row := range rows {
		if b.WriteString(strings.TrimRight(start(row), " ") + "\n"); row[last] != "" {
			s.wrap(b, "  ", "  ", plain, row[last])
		}
	}
}
