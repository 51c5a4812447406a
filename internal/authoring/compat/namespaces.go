package compat

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// covers reports whether wider takes every namespace that pattern does. Only a star may stand for a star.
func covers(wider, pattern string) bool {
	ok, _ := path.Match(wider, pattern)
	return wider == pattern || ok && !strings.ContainsAny(wider, "?[")
}

// takesFrom reports whether an added pattern can cost another environment a namespace of its old one, or give that
// environment more. A pattern that is only wider loses to it, as long as its own environment had none that won.
func takesFrom(added, old string, own []string) bool {
	return intersect(old, added) && (!catalog.Narrower(old, added) || slices.ContainsFunc(own, func(had string) bool { return intersect(had, old) && !catalog.Narrower(old, had) }))
}

// term is a star, or what stands for one character of a pattern.
var term = regexp.MustCompile(`\[[^]]*\]|\\?.`)

// intersect reports whether some namespace matches both patterns.
func intersect(first, second string) bool {
	a, b := term.FindAllString(first, -1), term.FindAllString(second, -1)
	seen := map[[2]int]bool{}
	var from func(i, j int) bool
	from = func(i, j int) bool {
		if seen[[2]int{i, j}] {
			return false
		}
		seen[[2]int{i, j}] = true
		moreA, moreB := i < len(a), j < len(b)
		if moreA && a[i] == "*" || moreB && b[j] == "*" {
			// The star ends here, or takes what the other's term does.
			return moreA && from(i+1, j) || moreB && from(i, j+1)
		}
		return !moreA && !moreB || moreA && moreB && shareCharacter(a[i], b[j]) && from(i+1, j+1)
	}
	return from(0, 0)
}

func shareCharacter(a, b string) bool {
	return slices.ContainsFunc(strings.Split("abcdefghijklmnopqrstuvwxyz0123456789-", ""), func(c string) bool {
		inA, _ := path.Match(a, c) // Patterns were checked on loading.
		inB, _ := path.Match(b, c)
		return inA && inB
	})
}
