package claim

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"
)

// A converter takes the values of one Go type to and from what encoding/json would
// decode them to. The status makes that trip on every call, and apimachinery's
// converter takes several times as long, since it looks at the types each time.
type converter struct {
	// read leaves into empty if from has another type.
	read  func(from any, into reflect.Value)
	write func(from reflect.Value) any
}

// converterFor panics on a type that the status cannot hold, and so at start-up.
func converterFor(t reflect.Type) converter {
	if t == reflect.TypeFor[map[string]json.RawMessage]() {
		return converter{readOutputs, writeOutputs}
	}
	switch t.Kind() {
	case reflect.String:
		return converter{readString, writeString}
	case reflect.Bool:
		return converter{func(from any, into reflect.Value) { into.SetBool(from == true) }, func(from reflect.Value) any { return from.Bool() }}
	case reflect.Int64:
		return converter{readInt, func(from reflect.Value) any { return float64(from.Int()) }}
	case reflect.Pointer:
		return pointerTo(converterFor(t.Elem()))
	case reflect.Slice:
		return listOf(converterFor(t.Elem()))
	case reflect.Map:
		return mapOf(converterFor(t.Elem()))
	case reflect.Struct:
		return structOf(t)
	}
	panic("a status cannot hold " + t.String())
}

func readString(from any, into reflect.Value) {
	if s, ok := from.(string); ok {
		into.SetString(s)
	}
}

// writeString fixes a message that was cut inside a character: protobuf takes only UTF-8.
func writeString(from reflect.Value) any {
	s := from.String()
	if !utf8.ValidString(s) {
		return strings.ToValidUTF8(s, string(utf8.RuneError))
	}
	return s
}

func readInt(from any, into reflect.Value) {
	switch n := from.(type) {
	case float64:
		into.SetInt(int64(n))
	case int64: // As a Kubernetes client decodes it.
		into.SetInt(n)
	}
}

func pointerTo(elem converter) converter {
	return converter{
		read: func(from any, into reflect.Value) {
			if from != nil {
				into.Set(reflect.New(into.Type().Elem()))
				elem.read(from, into.Elem())
			}
		},
		write: func(from reflect.Value) any { return elem.write(from.Elem()) },
	}
}

func listOf(elem converter) converter {
	return converter{
		read: func(from any, into reflect.Value) {
			items, _ := from.([]any)
			into.Grow(len(items))
			into.SetLen(len(items))
			for i, item := range items {
				elem.read(item, into.Index(i))
			}
		},
		write: func(from reflect.Value) any {
			items := make([]any, from.Len())
			for i := range items {
				items[i] = elem.write(from.Index(i))
			}
			return items
		},
	}
}

func mapOf(elem converter) converter {
	entry := func(m reflect.Value) (key, value reflect.Value) {
		return reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	}
	return converter{
		read: func(from any, into reflect.Value) {
			entries, ok := from.(map[string]any)
			if !ok {
				return
			}
			into.Set(reflect.MakeMapWithSize(into.Type(), len(entries)))
			key, value := entry(into)
			for name, v := range entries {
				key.SetString(name)
				value.SetZero()
				elem.read(v, value)
				into.SetMapIndex(key, value)
			}
		},
		write: func(from reflect.Value) any {
			entries := make(map[string]any, from.Len())
			key, value := entry(from)
			for it := from.MapRange(); it.Next(); {
				key.SetIterKey(it)
				value.SetIterValue(it)
				entries[key.String()] = elem.write(value)
			}
			return entries
		},
	}
}

func structOf(t reflect.Type) converter {
	type field struct {
		converter
		name     string
		optional bool
	}
	var fields []field
	for f := range t.Fields() {
		name, _, optional := strings.Cut(f.Tag.Get("json"), ",omit")
		fields = append(fields, field{converterFor(f.Type), name, optional})
	}
	return converter{
		read: func(from any, into reflect.Value) {
			object, _ := from.(map[string]any)
			for i, f := range fields {
				if v := object[f.name]; v != nil {
					f.read(v, into.Field(i))
				}
			}
		},
		write: func(from reflect.Value) any {
			object := map[string]any{}
			for i, f := range fields {
				if v := from.Field(i); !f.optional || !isEmpty(v) {
					object[f.name] = f.write(v)
				}
			}
			return object
		},
	}
}

func isEmpty(v reflect.Value) bool {
	if kind := v.Kind(); kind == reflect.String || kind == reflect.Slice || kind == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}

// readOutputs reads the outputs of one node, which may have any shape.
func readOutputs(from any, into reflect.Value) {
	values, ok := from.(map[string]any)
	if !ok {
		return
	}
	outputs := make(map[string]json.RawMessage, len(values))
	for name, v := range values {
		if s, ok := v.(string); ok && !strings.ContainsFunc(s, needsEscape) {
			outputs[name] = append(append(append(make([]byte, 0, len(s)+2), '"'), s...), '"')
			continue
		}
		outputs[name], _ = json.Marshal(v) // What cannot be encoded is left empty.
	}
	into.Set(reflect.ValueOf(outputs))
}

// needsEscape reports whether json.Marshal might write a character as anything but itself.
func needsEscape(r rune) bool {
	return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
}

func writeOutputs(from reflect.Value) any {
	outputs, _ := reflect.TypeAssert[map[string]json.RawMessage](from)
	values := make(map[string]any, len(outputs))
	for name, text := range outputs {
		if n := len(text); n >= 2 && text[0] == '"' && text[n-1] == '"' && bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
			values[name] = string(text[1 : n-1])
			continue
		}
		var v any
		_ = json.Unmarshal(text, &v) // What is not JSON is null.
		values[name] = v
	}
	return values
}
