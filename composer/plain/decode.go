package plain

import "encoding/json"

// Decode is json.Unmarshal for an object. The strings in the result may be parts of text.
func Decode(text string) (map[string]any, error) { return DecodeTo(text, maxDepth) }

// DecodeTo is Decode, but may leave [Folded] the objects and lists in the maps that are so many levels down.
func DecodeTo(text string, levels int) (map[string]any, error) {
	r := NewReader(text)
	if m := r.object(levels); r.Done() {
		return m, nil
	}
	var m map[string]any
	err := json.Unmarshal([]byte(text), &m)
	return m, err
}

func (r *Reader) object(levels int) map[string]any {
	m := map[string]any{}
	for r.Open('{'); r.More('}'); {
		key := r.Key()
		switch next, start := r.Peek(), r.rest; {
		case next == '{' && levels > 1:
			m[key] = r.object(levels - 1)
		case levels <= 1 && (next == '{' || next == '['):
			r.skip()
			m[key] = Folded{start[:len(start)-len(r.rest)]}
		default:
			m[key] = r.value()
		}
	}
	return m
}

// A Folded is an object or a list that is still JSON, and that a Reader understands. It stands in a map for a value
// that may never be looked at, so that it can be passed on without a map being built for each of its parts.
type Folded struct{ text string }

// Reader returns a Reader of the value.
func (f Folded) Reader() Reader { return NewReader(f.text) }

// Value returns the value as plain data.
func (f Folded) Value() any {
	r := f.Reader()
	return r.value()
}

// Unfold puts its value in the place of each Folded in m, and in the maps below it.
func Unfold(m map[string]any) {
	for key, value := range m {
		switch v := value.(type) {
		case Folded:
			m[key] = v.Value()
		case map[string]any:
			Unfold(v)
		}
	}
}
