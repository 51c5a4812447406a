// Package resource is the composer's view of a cluster: the objects that it
// observes, the questions that it asks, and the objects that it wants.
package resource

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
)

// An Object is a Kubernetes object as encoding/json decodes it. Its methods
// return the zero value for a field that is absent or has another type.
type Object map[string]any

// Get returns the value at a path of field names.
func (o Object) Get(path ...string) any {
	var v any = map[string]any(o)
	for _, name := range path {
		m, _ := v.(map[string]any)
		v = m[name]
	}
	return v
}

// Text returns the string at path.
func (o Object) Text(path ...string) string {
	s, _ := o.Get(path...).(string)
	return s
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
	t, _ := time.Parse(time.RFC3339, o.Text(path...))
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
	m := map[string]any(o)
	for _, name := range path[:len(path)-1] {
		next, ok := m[name].(map[string]any)
		if !ok {
			next = map[string]any{}
			m[name] = next
		}
		m = next
	}
	m[path[len(path)-1]] = value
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
	for _, owner := range o.List("metadata", "ownerReferences") {
		if owner["controller"] == true {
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
func (o Object) WrittenAt() (last time.Time) {
	for _, entry := range o.List("metadata", "managedFields") {
		if t := entry.Time("time"); t.After(last) {
			last = t
		}
	}
	return last
}

// StatusWrittenAt returns when the API server last saw the status change, or zero if the kind has no such subresource.
func (o Object) StatusWrittenAt() (last time.Time) {
	for _, entry := range o.List("metadata", "managedFields") {
		if t := entry.Time("time"); entry.Text("subresource") == "status" && t.After(last) {
			last = t
		}
	}
	return last
}
