// Package tenancy holds the rules for the host names and address ranges that a
// namespace may take. The function and the command line both judge by them.
package tenancy

import (
	"strings"
	"unicode"
)

// Items returns the items of a list that is written as text, with commas or spaces between them.
func Items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
