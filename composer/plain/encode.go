package plain

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns v as a json.Encoder writes it with no HTML escapes, without the newline.
// It panics on what that refuses: callers pass only what was decoded, or their own structs.
func Encode(v any) string {
	b := buffers.Get().(*[]byte)
	defer buffers.Put(b)
	*b = Append((*b)[:0], v)
	return string(*b)
}

// Append is Encode, to the end of b.
func Append(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return AppendText(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case map[string]any:
		return appendMap(b, v, Append)
	case *Partial:
		return v.append(b)
	case Lazy:
		return Append(b, v.Whole())
	case map[string]string:
		return appendMap(b, v, AppendText)
	case []any:
		if v != nil {
			return appendList(b, len(v), func(b []byte, i int) []byte { return Append(b, v[i]) })
		}
	case float64:
		if !math.Signbit(v) && v < 1e15 && v == math.Trunc(v) {
			return strconv.AppendInt(b, int64(v), 10)
		}
	case json.Number:
		if natural(string(v)) {
			return append(b, v...)
		}
	}
	return appendOther(b, value)
}

func appendOther(b []byte, v any) []byte {
	out := bytes.NewBuffer(b)
	e := json.NewEncoder(out)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		panic(err)
	}
	return out.Bytes()[:out.Len()-1]
}

// AppendText is Append for a string.
func AppendText(b []byte, s string) []byte {
	start := len(b)
	b = append(slices.Grow(b, len(s)+2), '"')
	for rest := s; ; rest = rest[1:] {
		n := verbatimPrefix(rest)
		b, rest = append(b, rest[:n]...), rest[n:]
		switch {
		case rest == "":
			return append(b, '"')
		case rest[0] != '"' && rest[0] != '\\':
			return appendOther(b[:start], s)
		}
		b = append(b, '\\', rest[0])
	}
}

func appendMap[V any](b []byte, m map[string]V, appendValue func([]byte, V) []byte) []byte {
	if m == nil {
		return append(b, "null"...)
	}
	keys := make([]string, 0, 16)
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	b = append(b, '{')
	for i, key := range keys {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(append(AppendText(b, key), ':'), m[key])
	}
	return append(b, '}')
}

func appendList(b []byte, n int, appendItem func(b []byte, i int) []byte) []byte {
	b = append(b, '[')
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, i)
	}
	return append(b, ']')
}
