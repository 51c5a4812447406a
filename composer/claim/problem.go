package claim

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/redact"
)

// A Path leads to a field. An index into a list is its decimal number.
type Path []string

// Field returns a new path that goes on from p.
func (p Path) Field(names ...string) Path { return slices.Concat(p, names) }

// Index returns the path to an element of the list at p.
func (p Path) Index(i int) Path { return p.Field(strconv.Itoa(i)) }

var (
	plainWord = regexp.MustCompile(`^[\pL\pN_-]+$`)
	index     = regexp.MustCompile(`^[0-9]+$`)
)

// String cuts long names short, since a bad claim may have any.
func (p Path) String() string { return p.format(80) }

// Whole is String with every name in full.
func (p Path) Whole() string { return p.format(MaxSpecBytes) }

func (p Path) format(longest int) string {
	var b strings.Builder
	for i, name := range p {
		switch {
		case index.MatchString(name):
			fmt.Fprintf(&b, "[%s]", name)
		case !plainWord.MatchString(name):
			fmt.Fprintf(&b, "[%.*q]", longest, name)
		case i > 0:
			fmt.Fprintf(&b, ".%.*s", longest, name)
		default:
			fmt.Fprintf(&b, "%.*s", longest, name)
		}
	}
	return b.String()
}

// A Position is a place in a file. Zero fields are unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Problem is one thing wrong with a claim.
type Problem struct {
	Position
	Path Path `json:"path,omitempty"`
	// AtKey says that the field's name is at fault, and not its value.
	AtKey bool `json:"-"`
	// InCatalog says that only the catalog's author can fix it.
	InCatalog bool   `json:"-"`
	Message   string `json:"message"`
}

func (p Problem) String() string {
	parts := []string{p.Position.String(), p.Path.String(), p.Message}
	return redact.Escaped(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": "))
}

// Problems is the error for a bad claim: everything that is wrong with it.
type Problems []Problem

// Add records a problem with the value at path.
func (ps *Problems) Add(path Path, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// AddKey records a problem with the name of the field at path.
func (ps *Problems) AddKey(path Path, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, AtKey: true, Message: fmt.Sprintf(format, args...)})
}

// Under reports whether there is a problem at or below path.
func (ps Problems) Under(path Path) bool {
	return slices.ContainsFunc(ps, func(p Problem) bool {
		return len(p.Path) >= len(path) && slices.Equal(p.Path[:len(path)], path)
	})
}

// Error returns one line for each problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
