// Package redact keeps sensitive values out of what people read: a status, an
// event, a plan or a terminal. The function and the command line both use it, so
// what one masks the other does too.
package redact

import (
	"slices"
	"strings"
)

// Mask stands where a sensitive value was.
const Mask = "(sensitive)"

// shortest is the least that is searched for inside text. Masking every "a"
// would show where the value is, and so what it is.
const shortest = 4

// A Set holds sensitive values. The zero value is empty, and ready to use.
type Set struct {
	values map[string]bool
	// spellings holds what is searched for, as printable text, by its first bytes.
	// So a search takes no longer for a claim with many secrets.
	spellings map[[shortest]byte][]string
	// phrases holds the words of each value that has several, and so may be wrapped.
	phrases [][]string
	// short holds the values that are too short to mask.
	short []string
}

// Add adds a value, in each way that programs spell one. It also adds the
// password of a URL, and each element of a JSON list or object.
func (s *Set) Add(value string) {
	if value == "" || s.values[value] {
		return
	}
	if s.values == nil {
		s.values, s.spellings = map[string]bool{}, map[[shortest]byte][]string{}
	}
	s.values[value] = true
	if text := strings.TrimSpace(Printable(value)); text != "" && len(text) < shortest {
		s.short = append(s.short, text)
	}

	for _, spelling := range slices.Compact(spellings(value)) {
		if spelling = strings.TrimSpace(Printable(spelling)); len(spelling) >= shortest {
			s.spellings[start(spelling)] = append(s.spellings[start(spelling)], spelling)
		}
	}
	words := strings.Fields(Printable(value))
	if len(words) > 1 {
		s.phrases = append(s.phrases, words)
	}
	for _, word := range words {
		for _, password := range passwordsIn(word) {
			s.Add(password)
		}
	}
	if text := strings.TrimSpace(value); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		s.AddJSON(decode([]byte(text)))
	}
}

// Reveals reports whether text is one of the values, however short, or contains one.
func (s *Set) Reveals(text string) bool {
	return s.values[text] || s.find(Printable(text)) != nil
}

// Clean returns printable text without the values. Call it before the text is
// cut or reflowed, either of which could hide a value from the search.
func (s *Set) Clean(text string) string {
	// A colour code in the middle of a value would hide it too.
	text = Printable(text)
	hidden := s.find(text)
	if hidden == nil {
		return text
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

// find marks each byte of printable text that is part of a value. It returns nil if none is.
func (s *Set) find(text string) (hidden []bool) {
	hide := func(from, to int) {
		if hidden == nil {
			hidden = make([]bool, len(text))
		}
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	for at := 0; at+shortest <= len(text); at++ {
		for _, spelling := range s.spellings[start(text[at:])] {
			if strings.HasPrefix(text[at:], spelling) {
				hide(at, at+len(spelling))
			}
		}
	}
	for _, words := range s.phrases {
		for at := 0; ; at++ {
			i := strings.Index(text[at:], words[0])
			if i < 0 {
				break
			}
			at += i
			if rest, ok := cutWords(text[at+len(words[0]):], words[1:]); ok {
				hide(at, len(text)-len(rest))
			}
		}
	}
	return hidden
}

func start(text string) (first [shortest]byte) {
	copy(first[:], text)
	return first
}

// cutWords removes words from the start of text. Terraform wraps its diagnostics
// at spaces and draws a bar before each line, so any of that may come before a word.
func cutWords(text string, words []string) (rest string, ok bool) {
	for _, word := range words {
		trimmed := strings.TrimLeft(text, " \n│")
		if len(trimmed) == len(text) {
			return "", false
		}
		if text, ok = strings.CutPrefix(trimmed, word); !ok {
			return "", false
		}
	}
	return text, true
}
