package redact

import (
	"bytes"
	"encoding/json"
)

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

// CleanJSON returns a JSON value with a mask for each sensitive value in its
// strings, numbers and keys. One that holds none is returned as it is.
func (s *Set) CleanJSON(raw json.RawMessage) json.RawMessage {
	if len(s.values) == 0 {
		return raw
	}
	// Most values are plain strings, and the function looks at each on every call.
	if len(raw) >= 2 && raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 && !s.Reveals(string(raw[1:len(raw)-1])) {
		return raw
	}
	masked := false
	text := func(v string) string {
		if !s.Reveals(v) {
			return v
		}
		if masked = true; s.values[v] {
			return Mask
		}
		return s.Clean(v)
	}
	if v := mapText(decode(raw), text); masked {
		return encode(v)
	}
	return raw
}

// HasMask reports whether CleanJSON has masked a part of a value, which is then fit only to be shown.
func HasMask(raw json.RawMessage) bool { return bytes.Contains(raw, []byte(Mask)) }

// mapText returns a decoded value with f applied to each string, number and key.
func mapText(v any, f func(string) string) any {
	switch v := v.(type) {
	case string:
		return f(v)
	case json.Number:
		if text := f(v.String()); text != v.String() {
			return text
		}
	case []any:
		for i := range v {
			v[i] = mapText(v[i], f)
		}
	case map[string]any:
		m := make(map[string]any, len(v))
		for key, e := range v {
			if masked := f(key); masked != key {
				m[masked] = Mask // Two keys may become one, and the result must not depend on which is last.
			} else {
				m[key] = mapText(e, f)
			}
		}
		return m
	}
	return v
}

// decode returns nil for what is not JSON.
func decode(raw []byte) (v any) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if dec.UseNumber(); dec.Decode(&v) != nil {
		return nil
	}
	return v
}

func encode(v any) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // What was decoded encodes.
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
