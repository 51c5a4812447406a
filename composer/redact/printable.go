package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// escapes matches a terminal's control sequences and commands.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)

// Printable removes whatever could steer a terminal: escape sequences, and every
// control character but the newline, among them those that reorder or hide text.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\t':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			return -1
		}
		return r
	}, escapes.ReplaceAllString(text, ""))
}

// Line is Printable for text that must not start a line of its own.
func Line(text string) string { return strings.ReplaceAll(Printable(text), "\n", " ") }
