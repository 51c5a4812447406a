package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Withheld stands for a whole message.
const Withheld = "(withheld, as it holds a sensitive value that is too short to mask)"

// Withhold returns a message that has been cleaned, or [Withheld] if it still holds a value that is too short for Clean.
// Letters inside a longer word, or digits inside a longer number, are not that value to a reader.
func (s *Set) Withhold(message string) string {
	if slices.ContainsFunc(s.short, func(value string) bool { return standsIn(message, value) }) {
		return Withheld
	}
	return message
}

func standsIn(text, value string) bool {
	first, _ := utf8.DecodeRuneInString(value)
	last, _ := utf8.DecodeLastRuneInString(value)
	for at := 0; ; at++ {
		i := strings.Index(text[at:], value)
		if i < 0 {
			return false
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(value):])
		if !joins(before, first) && !joins(last, after) {
			return true
		}
	}
}

func joins(a, b rune) bool {
	return unicode.IsLetter(a) && unicode.IsLetter(b) || unicode.IsDigit(a) && unicode.IsDigit(b)
}
