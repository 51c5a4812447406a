package plain

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxDepth bounds recursion. Deeper values are left to encoding/json, which has its own bound.
const maxDepth = 100

// A Reader takes compact JSON apart. At white space or an error it gives up: from then on it
// finds nothing, and is never Done. The strings that it returns may be parts of its text.
type Reader struct {
	rest  string
	depth int
	// first says that nothing has been read of the innermost object or list.
	first, failed bool
}

// NewReader returns a Reader at the start of text.
func NewReader(text string) Reader { return Reader{rest: text} }

// Done reports whether all of the text has been read, and was understood.
func (r *Reader) Done() bool { return !r.failed && r.rest == "" }

func (r *Reader) fail() { r.rest, r.failed = "", true }

// Peek returns the first byte of the next value, or zero.
func (r *Reader) Peek() byte {
	if r.rest == "" {
		return 0
	}
	return r.rest[0]
}

func (r *Reader) take(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// Open enters an object or a list, given its opening bracket.
func (r *Reader) Open(bracket byte) {
	if r.depth, r.first = r.depth+1, true; !r.take(bracket) || r.depth > maxDepth {
		r.fail()
	}
}

// More reports whether another entry comes before the closing bracket. If none does, it reads that.
func (r *Reader) More(bracket byte) bool {
	first := r.first
	if r.first = false; r.take(bracket) {
		r.depth--
		return false
	}
	if !first && !r.take(',') {
		r.fail()
	}
	return !r.failed
}

// Key reads the name of a field, and its colon.
func (r *Reader) Key() string {
	key := r.Text()
	if !r.take(':') {
		r.fail()
	}
	return key
}

// verbatim marks the bytes that stand for themselves in a JSON string, and are whole characters.
var verbatim = func() (is [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		is[c] = c != '"' && c != '\\'
	}
	return is
}()

// verbatimPrefix returns how many verbatim bytes s starts with.
func verbatimPrefix(s string) int {
	for i := range len(s) {
		if !verbatim[s[i]] {
			return i
		}
	}
	return len(s)
}

// Text reads a string.
func (r *Reader) Text() string {
	s := r.rest
	if s == "" || s[0] != '"' {
		r.fail()
		return ""
	}
	end := 1 + verbatimPrefix(s[1:])
	if end < len(s) && s[end] == '"' {
		r.rest = s[end+1:]
		return s[1:end]
	}
	return r.escapedText(end)
}

// escapedText reads a string that is verbatim up to end, and not there.
func (r *Reader) escapedText(end int) string {
	s, simple := r.rest, true
	for ; end < len(s) && s[end] != '"'; end++ {
		if s[end] == '\\' && end+1 < len(s) {
			end++
			simple = simple && (s[end] == '"' || s[end] == '\\')
		} else {
			simple = simple && verbatim[s[end]]
		}
	}
	if end == len(s) {
		r.fail()
		return ""
	}
	if r.rest = s[end+1:]; simple {
		return withoutBackslashes(s[1:end])
	}
	var text string
	if json.Unmarshal([]byte(s[:end+1]), &text) != nil {
		r.fail()
	}
	return text
}

func withoutBackslashes(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		before, after, found := strings.Cut(s, `\`)
		if b.WriteString(before); !found {
			return b.String()
		}
		b.WriteByte(after[0])
		s = after[1:]
	}
}

// literal reads a number, true, false or null as it is spelt, and does not check it.
func (r *Reader) literal() string {
	s, end := r.rest, 0
	for end < len(s) && s[end] != ',' && s[end] != '}' && s[end] != ']' {
		end++
	}
	r.rest = s[end:]
	return s[:end]
}

// natural reports whether s is a number as JSON spells it, with only digits, and few enough for a float64 to be exact.
func natural(s string) bool {
	const mostDigits = 15
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return len(s) == 1 || s != "" && s[0] != '0' && len(s) <= mostDigits
}

// Scalar reads a number, true, false or null.
func (r *Reader) Scalar() any {
	switch s := r.literal(); {
	case s == "true" || s == "false":
		return s == "true"
	case s == "null":
		return nil
	case natural(s):
		n, _ := strconv.ParseInt(s, 10, 64)
		return float64(n)
	default:
		n, err := strconv.ParseFloat(s, 64)
		if err != nil || !json.Valid([]byte(s)) {
			r.fail()
		}
		return n
	}
}

// value reads any value.
func (r *Reader) value() any {
	switch r.Peek() {
	case '"':
		return r.Text()
	case '{':
		return r.object((*Reader).value)
	case '[':
		items := []any{}
		for r.Open('['); r.More(']'); {
			items = append(items, r.value())
		}
		return items
	}
	return r.Scalar()
}

// skip checks a value, and passes over it.
func (r *Reader) skip() {
	switch r.Peek() {
	case '"':
		r.Text()
	case '{':
		for r.Open('{'); r.More('}'); {
			r.Key()
			r.skip()
		}
	case '[':
		for r.Open('['); r.More(']'); {
			r.skip()
		}
	default:
		r.Scalar()
	}
}
