package appimport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A field is a value of the source that remembers whether it was read. A missing one is nil, and reads as empty.
type field struct {
	document, path string
	key            string
	value          any
	children       []*field
	read           bool
}

func newField(document, path string, value any) *field {
	f := &field{document: document, path: path, value: value}
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			child := newField(document, strings.TrimPrefix(path+"."+key, "."), v[key])
			child.key = key
			f.children = append(f.children, child)
		}
	case []any:
		for i, item := range v {
			named, _ := item.(map[string]any)
			name, _ := named["name"].(string)
			f.children = append(f.children, newField(document, path+"["+cmp.Or(name, strconv.Itoa(i))+"]", item))
		}
	}
	return f
}

// fieldOf returns the fields of a library's struct, by their names in JSON.
func fieldOf(document string, v any) (*field, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var tree jsonValue
	err = tree.UnmarshalJSON(text)
	return newField(document, "", tree.any), err
}

func (f *field) place() string {
	if f.document == "" || f.path == "" {
		return f.document + f.path
	}
	return f.document + " " + f.path
}

func (f *field) get(keys ...string) *field {
	for _, key := range keys {
		i := slices.IndexFunc(f.list(), func(c *field) bool { return c.key == key })
		if i < 0 {
			return nil
		}
		f = f.children[i]
	}
	return f
}

// list returns a list's items, or a map's entries in the order of their keys.
func (f *field) list() []*field {
	if f == nil {
		return nil
	}
	return f.children
}

// peek returns the value as text, and leaves it unread.
func (f *field) peek() string {
	if f == nil || f.value == nil {
		return ""
	}
	return fmt.Sprint(f.value)
}

// take returns the value, and marks all of it as read.
func (f *field) take() any {
	if f == nil {
		return nil
	}
	f.read = true
	return f.value
}

func (f *field) text() string {
	f.take()
	return f.peek()
}

func (f *field) number() int {
	n, _ := strconv.Atoi(f.peek())
	if n != 0 {
		f.take()
	}
	return n
}

func (f *field) texts(convert func(string) string) []string {
	var all []string
	for _, item := range f.list() {
		all = append(all, convert(item.text()))
	}
	return all
}

// is reports whether the field has one of some values, and reads it only then.
func (f *field) is(values ...string) bool {
	if f == nil || !slices.Contains(values, f.peek()) {
		return false
	}
	f.take()
	return true
}

func (f *field) touched() bool { return f.read || slices.ContainsFunc(f.children, (*field).touched) }

func (f *field) empty() bool {
	switch f.value.(type) {
	case map[string]any, []any:
		return !slices.ContainsFunc(f.children, func(c *field) bool { return !c.empty() })
	}
	return f.peek() == ""
}

// unread returns the largest parts of which nothing was read.
func (f *field) unread() []*field {
	if f.read || f.empty() {
		return nil
	}
	if !f.touched() {
		return []*field{f}
	}
	var all []*field
	for _, c := range f.children {
		all = append(all, c.unread()...)
	}
	return all
}
