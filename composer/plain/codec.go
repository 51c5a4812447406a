package plain

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Codec takes one struct type to and from JSON, by its json tags. It looks at the type only once.
type Codec[T any] struct{ coder }

// NewCodec panics unless T is made of strings, booleans, integers, maps of strings, pointers, slices and
// structs, none with methods for JSON, and no tag has an option but omitempty. Call it at start-up.
func NewCodec[T any]() Codec[T] { return Codec[T]{coderFor(reflect.TypeFor[T]())} }

// Decode is json.Unmarshal into a zero value. The strings in the result may be parts of text.
func (c Codec[T]) Decode(text string, into *T) error {
	v := reflect.ValueOf(into).Elem()
	v.SetZero()
	r := NewReader(text)
	if c.read(&r, v); r.Done() {
		return nil
	}
	v.SetZero()
	return json.Unmarshal([]byte(text), into)
}

// Encode is the package's [Encode].
func (c Codec[T]) Encode(v *T) string {
	b := buffers.Get().(*[]byte)
	defer buffers.Put(b)
	*b = c.write((*b)[:0], reflect.ValueOf(v).Elem())
	return string(*b)
}

// A coder reads only what it writes, and no null. It gives up on anything else.
type coder struct {
	read  func(r *Reader, into reflect.Value)
	write func(b []byte, from reflect.Value) []byte
}

func coderFor(t reflect.Type) coder {
	for _, method := range []string{"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"} {
		if _, ok := reflect.PointerTo(t).MethodByName(method); ok {
			panic("a codec cannot hold " + t.String())
		}
	}
	switch kind := t.Kind(); {
	case kind == reflect.String && t != reflect.TypeFor[json.Number]():
		return coder{
			func(r *Reader, into reflect.Value) { into.SetString(r.Text()) },
			func(b []byte, from reflect.Value) []byte { return AppendText(b, from.String()) },
		}
	case kind == reflect.Bool:
		return coder{readBool, func(b []byte, from reflect.Value) []byte { return strconv.AppendBool(b, from.Bool()) }}
	case kind == reflect.Int || kind == reflect.Int64:
		return coder{readInt, func(b []byte, from reflect.Value) []byte { return strconv.AppendInt(b, from.Int(), 10) }}
	case t == reflect.TypeFor[map[string]string]():
		return coder{readTexts, func(b []byte, from reflect.Value) []byte { return Append(b, from.Interface()) }}
	case kind == reflect.Pointer:
		return orNull(pointerTo(coderFor(t.Elem())))
	case kind == reflect.Slice:
		return orNull(listOf(coderFor(t.Elem())))
	case kind == reflect.Struct:
		return structOf(fieldsOf(t))
	}
	panic("a codec cannot hold " + t.String())
}

func readBool(r *Reader, into reflect.Value) {
	s := r.literal()
	if into.SetBool(s == "true"); s != "true" && s != "false" {
		r.fail()
	}
}

func readInt(r *Reader, into reflect.Value) {
	s := r.literal()
	n, _ := strconv.ParseInt(s, 10, 64)
	if into.SetInt(n); !natural(s) || into.OverflowInt(n) {
		r.fail()
	}
}

func readTexts(r *Reader, into reflect.Value) {
	m := map[string]string{}
	for r.Open('{'); r.More('}'); {
		key := r.Key()
		m[key] = r.Text()
	}
	into.Set(reflect.ValueOf(m))
}

func orNull(c coder) coder {
	return coder{c.read, func(b []byte, from reflect.Value) []byte {
		if from.IsNil() {
			return append(b, "null"...)
		}
		return c.write(b, from)
	}}
}

func pointerTo(elem coder) coder {
	return coder{
		read: func(r *Reader, into reflect.Value) {
			into.Set(reflect.New(into.Type().Elem()))
			elem.read(r, into.Elem())
		},
		write: func(b []byte, from reflect.Value) []byte { return elem.write(b, from.Elem()) },
	}
}

func listOf(elem coder) coder {
	return coder{
		read: func(r *Reader, into reflect.Value) {
			into.Grow(1) // An empty list is not nil.
			for r.Open('['); r.More(']'); {
				n := into.Len()
				into.Grow(1)
				into.SetLen(n + 1)
				elem.read(r, into.Index(n))
			}
			into.SetCap(into.Len())
		},
		write: func(b []byte, from reflect.Value) []byte {
			return appendList(b, from.Len(), func(b []byte, i int) []byte { return elem.write(b, from.Index(i)) })
		},
	}
}

type field struct {
	coder
	name     string
	index    []int
	optional bool
}

// fieldsOf returns a struct's fields in order, with those of an embedded struct in its place.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && f.Tag == "" && f.Type.Kind() == reflect.Struct {
			continue
		}
		taken := slices.ContainsFunc(fields, func(other field) bool { return other.name == name })
		if f.Anonymous || !f.IsExported() || name == "" || name == "-" || taken || option != "" && option != "omitempty" {
			panic("a codec cannot hold " + t.String() + "." + f.Name)
		}
		fields = append(fields, field{coderFor(f.Type), name, f.Index, option != "" && f.Type.Kind() != reflect.Struct})
	}
	return fields
}

func structOf(fields []field) coder {
	return coder{
		read: func(r *Reader, into reflect.Value) {
			next := 0 // Fields must come in order, so none comes twice.
			for r.Open('{'); r.More('}'); next++ {
				for key := r.Key(); next < len(fields) && fields[next].name != key; {
					next++
				}
				if next == len(fields) {
					r.fail()
					return
				}
				fields[next].read(r, into.FieldByIndex(fields[next].index))
			}
		},
		write: func(b []byte, from reflect.Value) []byte {
			b = append(b, '{')
			for i, start := 0, len(b); i < len(fields); i++ {
				f := &fields[i]
				v := from.FieldByIndex(f.index)
				if f.optional && isEmpty(v) {
					continue
				}
				if len(b) > start {
					b = append(b, ',')
				}
				b = f.write(append(AppendText(b, f.name), ':'), v)
			}
			return append(b, '}')
		},
	}
}

func isEmpty(v reflect.Value) bool {
	if kind := v.Kind(); kind == reflect.String || kind == reflect.Slice || kind == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
