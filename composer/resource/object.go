// Package resource is the composer's view of a cluster: the objects that it
// observes, the questions that it asks, and the objects that it wants.
package resource

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/plain"
)

// An Object is a Kubernetes object as encoding/json decodes it. Its methods
// return the zero value for a field that is absent or has another type.
//
// A field at the top may be a [plain.Lazy] in place of a map. The methods see through
// that, and return only plain data. Call Whole before indexing an object or passing it on.
type Object map[string]any

func (o Object) find(path []string) any { return find(map[string]any(o), path) }

func find(v any, path []string) any {
	for _, name := range path {
		switch in := v.(type) {
		case map[string]any:
			v = in[name]
		case plain.Lazy:
			v = in.Field(name)
		default:
			return nil
		}
	}
	return v
}

// Get returns the value at a path of field names.
func (o Object) Get(path ...string) any {
	v := o.find(path)
	if lazy, ok := v.(plain.Lazy); ok {
		return lazy.Whole()
	}
	return v
}

// Has reports whether there is a value at path, and does not decode it.
func (o Object) Has(path ...string) bool { return o.find(path) != nil }

// Whole returns the object as plain data.
func (o Object) Whole() Object { return plain.Whole(o) }

// Text returns the string at path.
func (o Object) Text(path ...string) string {
	if len(path) == 0 {
		return ""
	}
	switch in := o.find(path[:len(path)-1]).(type) {
	case map[string]any:
		s, _ := in[path[len(path)-1]].(string)
		return s
	case plain.Lazy:
		return in.Text(path[len(path)-1])
	}
	return ""
}

// Int returns the number at path.
func (o Object) Int(path ...string) int64 {
	switch n := o.Get(path...).(type) {
	case float64:
		return int64(n)
	case int64:
		return n
	}
	return 0
}

// Time returns the RFC 3339 time at path.
func (o Object) Time(path ...string) time.Time {
	text := o.Text(path...)
	if text == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

// Map returns the object at path.
func (o Object) Map(path ...string) Object {
	m, _ := o.Get(path...).(map[string]any)
	return m
}

// List returns the objects in the list at path.
func (o Object) List(path ...string) []Object {
	items, _ := o.Get(path...).([]any)
	list := make([]Object, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

// Set stores a value at path, and makes the objects on the way.
func (o Object) Set(value any, path ...string) {
	var in any = map[string]any(o)
	for i, name := range path[:len(path)-1] {
		next := find(in, path[i:i+1])
		switch next.(type) {
		case map[string]any, plain.Lazy:
		default:
			next = map[string]any{}
			set(in, name, next)
		}
		in = next
	}
	set(in, path[len(path)-1], value)
}

func set(object any, name string, value any) {
	switch in := object.(type) {
	case map[string]any:
		in[name] = value
	case *plain.Partial:
		in.Set(name, value)
	case plain.Lazy:
		in.Whole()[name] = value
	}
}

// Ref names the object.
func (o Object) Ref() claim.ObjectRef {
	return claim.ObjectRef{APIVersion: o.Text("apiVersion"), Kind: o.Text("kind"), Name: o.Text("metadata", "name")}
}

// UID returns metadata.uid.
func (o Object) UID() string { return o.Text("metadata", "uid") }

// Generation returns metadata.generation.
func (o Object) Generation() int64 { return o.Int("metadata", "generation") }

// Label returns the value of a label.
func (o Object) Label(key string) string { return o.Text("metadata", "labels", key) }

// Annotation returns the value of an annotation.
func (o Object) Annotation(key string) string { return o.Text("metadata", "annotations", key) }

// Terminating reports whether the object is being deleted.
func (o Object) Terminating() bool { return o.Text("metadata", "deletionTimestamp") != "" }

// Condition returns the condition of a type from status.conditions, or nil.
func (o Object) Condition(conditionType string) Object {
	items, _ := o.Get("status", "conditions").([]any)
	for _, item := range items {
		if c, _ := item.(map[string]any); c["type"] == conditionType {
			return c
		}
	}
	return nil
}

// Controller returns the owner reference that controls the object, or nil.
func (o Object) Controller() Object {
	items, _ := o.Get("metadata", "ownerReferences").([]any)
	for _, item := range items {
		if owner, _ := item.(map[string]any); owner["controller"] == true {
			return owner
		}
	}
	return nil
}

// SecretValue returns the value of one key of a Secret.
func (o Object) SecretValue(key string) (string, bool) {
	encoded, ok := o.Get("data", key).(string)
	value, err := base64.StdEncoding.DecodeString(encoded)
	return string(value), ok && err == nil
}

// AppliedAt returns when Crossplane last changed the object. Reading it from
// the cluster keeps the clock out of what we store.
func (o Object) AppliedAt() time.Time {
	for _, entry := range o.List("metadata", "managedFields") {
		if strings.HasPrefix(entry.Text("manager"), "apiextensions.crossplane.io/composed") {
			return entry.Time("time")
		}
	}
	return o.Time("metadata", "creationTimestamp")
}

// WrittenAt returns when the API server last saw anyone change the object.
func (o Object) WrittenAt() time.Time { return lastWrite(o.List("metadata", "managedFields")) }

// StatusWrittenAt returns when the API server last saw the status change, or zero if the kind has no such subresource.
func (o Object) StatusWrittenAt() time.Time {
	return lastWrite(slices.DeleteFunc(o.List("metadata", "managedFields"), func(entry Object) bool { return entry.Text("subresource") != "status" }))
}

func lastWrite(managedFields []Object) (last time.Time) {
	for _, entry := range managedFields {
		if t := entry.Time("time"); t.After(last) {
			last = t
		}
	}
	return last
}
