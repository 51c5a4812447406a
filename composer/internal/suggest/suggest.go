// Package suggest finds what a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	// maxListed is the most choices that a hint spells out.
	maxListed = 48
	// maxCompared keeps the quadratic comparison away from huge input.
	maxCompared = 100
)

// Hint returns the end of an error message about an unknown word: the nearest
// choice if one is near, else the choices.
func Hint(word string, choices []string) string {
	choices = slices.Sorted(slices.Values(choices))
	if near := Nearest(word, choices); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(choices) == 0 {
		return ""
	}
	if more := len(choices) - maxListed; more > 0 {
		choices = append(choices[:maxListed], fmt.Sprintf("and %d more", more))
	}
	return "; the choices are " + strings.Join(choices, ", ")
}

// Nearest returns the choice that word is a slip for, or "".
func Nearest(word string, choices []string) string {
	if len(word) > maxCompared {
		return ""
	}
	limit := min(max(2, len(word)/4), len(word)/2, len(word)/3+1)
	best := ""
	for _, c := range choices {
		if d := distance(strings.ToLower(word), strings.ToLower(c)); d <= limit {
			best, limit = c, d-1
		}
	}
	return best
}

// Mention returns the length of a choice, in the singular, if whole words of a
// camelCase name spell it. Otherwise it is zero.
func Mention(name, choice string) int {
	stem := strings.TrimSuffix(choice, "s")
	isBreak := func(rest string) bool { return rest == "" || rest[0] < 'a' }
	for i := 0; i+len(stem) <= min(len(name), maxCompared); i++ {
		end := i + len(stem)
		if (i == 0 || isBreak(name[i:])) && strings.EqualFold(name[i:end], stem) && isBreak(strings.TrimPrefix(name[end:], "s")) {
			return len(stem)
		}
	}
	return 0
}

// distance counts edits, where the commonest slip, a swapped pair, is one.
func distance(a, b string) int {
	d := levenshtein.Distance(a, b, nil)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}
