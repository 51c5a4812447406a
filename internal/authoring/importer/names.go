package importer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cuelang.org/go/cue/literal"
)

const keepsSpelling = "keeps its spelling, because in camelCase it could not be told from another name"

// camelNames gives each of a set of sibling names the one that claims use. Names that would collide all keep their
// own spelling, so that the order of declarations never decides which variable a parameter means.
func camelNames(names []string) map[string]string {
	uses := map[string]int{}
	for _, name := range names {
		uses[camel(name)]++
	}
	renamed := make(map[string]string, len(names))
	for _, name := range names {
		renamed[name] = name
		if c := camel(name); c != "" && uses[c] == 1 && !slices.Contains(names, c) {
			renamed[name] = c
		}
	}
	return renamed
}

func camel(name string) string {
	var b strings.Builder
	for i, word := range strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' }) {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		runes := []rune(word)
		if i == 0 {
			runes[0] = unicode.ToLower(runes[0])
		} else {
			runes[0] = unicode.ToUpper(runes[0])
		}
		b.WriteString(string(runes))
	}
	return b.String()
}

var (
	plainLabel = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)

	// reserved holds CUE's keywords, and the identifiers that generated code uses, which a bare label would shadow.
	reserved = strings.Fields(`null true false package import for in if let try else otherwise fallback func
		string int number bool list strings`)
)

func label(name string) string {
	if plainLabel.MatchString(name) && !slices.Contains(reserved, name) {
		return name
	}
	return quote(name)
}

// varAttribute quotes a name that is not ASCII, because HCL allows characters in one that CUE allows only in a string.
func varAttribute(variable string) string {
	if strings.ContainsFunc(variable, func(r rune) bool { return r > unicode.MaxASCII }) {
		variable = `"` + variable + `"`
	}
	return "@var(" + variable + ")"
}

func quote(s string) string { return literal.String.Quote(s) }
