// Package redact makes text from a cluster fit for a terminal: it removes known
// sensitive values, and whatever could steer the terminal itself.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/purlin-dev/purlin/internal/spell"
)

// Mask stands where a sensitive value was.
const Mask = "(sensitive)"

const (
	// shortest is the least that is searched for inside text. Masking every "a"
	// would show where the value is, and so what it is.
	shortest = 4
	// longestWrapped bounds the values that are also searched for across line breaks.
	longestWrapped = 1 << 10
)

// A Set holds sensitive values. The zero value is empty, and ready to use.
type Set struct {
	whole   map[string]bool
	forms   map[string]bool
	wrapped []*regexp.Regexp
}

// Add adds a value, in the forms in which programs print one. Of a JSON list or
// object, it also adds each element.
func (s *Set) Add(value string) {
	if value == "" || s.whole[value] {
		return
	}
	if s.whole == nil {
		s.whole, s.forms = map[string]bool{}, map[string]bool{}
	}
	s.whole[value] = true

	for _, form := range spellings(value) {
		// Clean searches printable text, in which a tab is a space.
		if form = strings.TrimSpace(Printable(form)); len(form) >= shortest {
			s.forms[form] = true
		}
	}
	// Terraform wraps its diagnostics at spaces, and draws a bar before each line.
	if words := strings.Fields(value); len(words) > 1 && len(value) <= longestWrapped && utf8.ValidString(value) {
		for i, w := range words {
			words[i] = regexp.QuoteMeta(w)
		}
		s.wrapped = append(s.wrapped, regexp.MustCompile(strings.Join(words, `[\s│]+`)))
	}
	if value[0] == '{' || value[0] == '[' {
		var v any
		dec := json.NewDecoder(strings.NewReader(value))
		if dec.UseNumber(); dec.Decode(&v) == nil {
			s.AddJSON(v)
		}
	}
}

// AddJSON adds every string and json.Number in a decoded value.
func (s *Set) AddJSON(v any) {
	switch v := v.(type) {
	case string:
		s.Add(v)
	case json.Number:
		s.Add(v.String())
	case []any:
		for _, e := range v {
			s.AddJSON(e)
		}
	case map[string]any:
		for _, e := range v {
			s.AddJSON(e)
		}
	}
}

func spellings(value string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(value) // A string always encodes.
	forms := []string{
		value, inner(string(asJSON)), inner(spell.JSON(value)), inner(strconv.Quote(value)),
		url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), url.PathEscape(value), url.User(value).String(),
	}
	// The padding tells something of a value's length, so it is masked too.
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		forms = append(forms, enc.EncodeToString([]byte(value)))
	}
	if u, err := url.Parse(value); err == nil {
		password, _ := u.User.Password()
		forms = append(forms, password)
	}
	return append(forms, strings.Split(value, "\n")...)
}

// Reveals reports whether text is one of the values, however short, or contains one.
func (s *Set) Reveals(text string) bool {
	return s.whole[text] || s.Clean(text) != Printable(text)
}

// Clean returns printable text without the values. Call it before the text is
// cut or reflowed, either of which could hide a value from the search.
func (s *Set) Clean(text string) string {
	// A colour code in the middle of a value would hide it too.
	text = Printable(text)
	hidden := make([]bool, len(text))
	hide := func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	for form := range s.forms {
		for at := 0; ; at++ {
			i := strings.Index(text[at:], form)
			if i < 0 {
				break
			}
			at += i
			hide(at, at+len(form))
		}
	}
	for _, pattern := range s.wrapped {
		for _, m := range pattern.FindAllStringIndex(text, -1) {
			hide(m[0], m[1])
		}
	}
	var b strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			b.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			b.WriteString(Mask)
		}
	}
	return b.String()
}

// escapes matches a terminal's control sequences and commands.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)

// Printable removes escape sequences, and every control character but the
// newline, among them those that reorder or hide text.
func Printable(text string) string {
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
