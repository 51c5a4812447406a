package plain

import "encoding/json"

// Decode is json.Unmarshal for an object. The strings in the result may be parts of text.
func Decode(text string) (map[string]any, error) { return decode(text, (*Reader).value) }

// DecodeLazily is Decode, but a field that holds an object may be a [Partial].
func DecodeLazily(text string) (map[string]any, error) { return decode(text, (*Reader).partial) }

func decode(text string, field func(*Reader) any) (map[string]any, error) {
	r := NewReader(text)
	if m := r.object(field); r.Done() {
		return m, nil
	}
	var m map[string]any
	err := json.Unmarshal([]byte(text), &m)
	return m, err
}

func (r *Reader) object(field func(*Reader) any) map[string]any {
	m := map[string]any{}
	for r.Open('{'); r.More('}'); {
		key := r.Key()
		m[key] = field(r)
	}
	return m
}
