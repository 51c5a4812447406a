package redact

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Escaped spells out, as \uXXXX, each character that a reader could not see or that could
// steer a terminal. It leaves newlines alone. In JSON text, the value stays the same.
//
// It is for a user's own text, where a character that was dropped would be a difference that was hidden.
func Escaped(text string) string {
	if !strings.ContainsFunc(text, unseen) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if !unseen(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

func unseen(r rune) bool {
	if r <= '~' {
		return r < ' ' && r != '\n'
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
