package appimport

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An object is part of a claim's spec, whose shape is the catalog's to define.
type object = map[string]any

// set stores a value below o, unless it is nil or an empty list.
func set(o object, value any, path ...string) {
	if list, ok := value.([]string); value == nil || ok && len(list) == 0 {
		return
	}
	for _, key := range path[:len(path)-1] {
		if child(o, key) == nil {
			o[key] = object{}
		}
		o = child(o, key)
	}
	o[path[len(path)-1]] = value
}

// carry copies the fields that have the same name and meaning in a claim.
func carry(to object, at []string, from *field, keys ...string) {
	for _, key := range keys {
		if f := from.get(key); f != nil && !f.empty() {
			set(to, f.take(), slices.Concat(at, []string{key})...)
		}
	}
}

func child(o object, path ...string) object {
	for _, key := range path {
		o, _ = o[key].(object)
	}
	return o
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// keyOf makes a name fit for a claim's key, with room for a number.
func keyOf(name string) string {
	key := strings.Trim(notInKey.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if key == "" || key[0] <= '9' {
		key = "x" + key
	}
	return strings.TrimRight(key[:min(len(key), 36)], "-")
}

// freeKey returns a key like name that o lacks.
func freeKey(o object, name string) string {
	key := keyOf(name)
	for n := 2; o[key] != nil; n++ {
		key = fmt.Sprintf("%s-%d", keyOf(name), n)
	}
	return key
}
