package catalog

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// patternTerm is a star, or what stands for one character of a pattern.
var patternTerm = regexp.MustCompile(`\[[^]]*\]|\\?.`)

// Narrower reports whether a pattern of namespaces is more specific than another: that takes all that this does, and more.
// Length decides nothing, or payments-* would quietly take payments-prod from *-prod.
func Narrower(pattern, than string) bool { return covers(than, pattern) && !covers(pattern, than) }

// covers reports whether wider takes every namespace that pattern does. Only a star may stand for a star.
func covers(wider, pattern string) bool {
	terms := patternTerm.FindAllString(pattern, -1)
	// reached[i] says that the terms of wider so far can stand for the first i of pattern.
	reached := make([]bool, len(terms)+1)
	reached[0] = true
	for _, w := range patternTerm.FindAllString(wider, -1) {
		next := make([]bool, len(reached))
		for i := range next {
			if w == "*" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && reached[i-1] && terms[i-1] != "*" && takesAll(w, terms[i-1])
			}
		}
		reached = next
	}
	return reached[len(terms)]
}

// takesAll reports whether one term matches each character that another does.
func takesAll(wider, term string) bool {
	return !slices.ContainsFunc(strings.Split("abcdefghijklmnopqrstuvwxyz0123456789-", ""), func(c string) bool {
		return fitsPattern(term, c) && !fitsPattern(wider, c)
	})
}

func fitsPattern(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // Patterns were checked on loading.
	return ok
}

// takers returns the environments that have a namespace's most specific patterns. More than one is a tie.
func (c *Catalog) takers(namespace string) []string {
	type match struct{ environment, pattern string }
	var all []match
	for _, name := range c.Environments() {
		for _, pattern := range c.environments[name].Namespaces {
			if fitsPattern(pattern, namespace) {
				all = append(all, match{name, pattern})
			}
		}
	}
	var names []string
	for _, m := range all {
		if !slices.ContainsFunc(all, func(other match) bool { return other != m && Narrower(other.pattern, m.pattern) }) {
			names = append(names, m.environment)
		}
	}
	return slices.Compact(names)
}
