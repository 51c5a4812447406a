package claim

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// FromObject returns the claim in an AppWithInfra, as encoding/json decodes one.
func FromObject(o map[string]any) Claim {
	metadata := fields(o).object("metadata")
	return Claim{Name: metadata.text("name"), Namespace: metadata.text("namespace"), Spec: fields(o).object("spec")}
}

// StatusOf returns the status of an AppWithInfra. Fields that cannot be read are left empty.
//
// It and Status.Object run on every call, so they do by hand what a trip through
// JSON would. A test fails if they miss a field.
func StatusOf(o map[string]any) Status {
	f := fields(o).object("status")
	return Status{
		ObservedGeneration: f.number("observedGeneration"), Phase: Phase(f.text("phase")), Message: f.text("message"),
		Outputs: readMap(f["outputs"], func(v any) map[string]json.RawMessage { return readMap(v, readRaw) }),
		Nodes:   readList(f["nodes"], readNode), Removing: readList(f["removing"], readRef),
	}
}

func readNode(v any) NodeStatus {
	f := fieldsOf(v)
	n := NodeStatus{
		ID: f.text("id"), Phase: Phase(f.text("phase")), Reason: f.text("reason"), Message: f.text("message"),
		Revision: f.text("revision"), Passed: f.text("passed"), Needs: readList(f["needs"], textOf), Object: readRef(f["object"]),
		Approval: f.text("approval"), OverriddenUntil: f.text("overriddenUntil"),
	}
	if s := f.object("shared"); s != nil {
		n.Shared = &Shared{Type: s.text("type"), With: readList(s["with"], textOf), Open: s["open"] == true, Secrets: readMap(s["secrets"], readSecretKey)}
	}
	return n
}

func readRef(v any) ObjectRef {
	f := fieldsOf(v)
	return ObjectRef{APIVersion: f.text("apiVersion"), Kind: f.text("kind"), Name: f.text("name")}
}

func readSecretKey(v any) SecretKey {
	return SecretKey{Name: fieldsOf(v).text("name"), Key: fieldsOf(v).text("key")}
}

func readRaw(v any) json.RawMessage {
	text, _ := json.Marshal(v) // What cannot be encoded is left empty.
	return text
}

func textOf(v any) string {
	s, _ := v.(string)
	return s
}

func readList[T any](v any, read func(any) T) []T {
	items, _ := v.([]any)
	return convertList(items, read)
}

func readMap[T any](v any, read func(any) T) map[string]T { return convertMap(fieldsOf(v), read) }

// Object returns the status as encoding/json would decode it.
func (s Status) Object() map[string]any {
	f := fields{}
	if s.ObservedGeneration != 0 {
		f["observedGeneration"] = float64(s.ObservedGeneration)
	}
	f.setText("phase", string(s.Phase))
	f.setText("message", s.Message)
	if len(s.Outputs) > 0 {
		f["outputs"] = convertMap(s.Outputs, func(m map[string]json.RawMessage) any { return convertMap(m, writeRaw) })
	}
	setList(f, "nodes", s.Nodes, writeNode)
	setList(f, "removing", s.Removing, writeRef)
	return f
}

func writeNode(n NodeStatus) any {
	f := fields{"id": n.ID, "phase": string(n.Phase)}
	f.setText("reason", n.Reason)
	f.setText("message", n.Message)
	f.setText("revision", n.Revision)
	f.setText("passed", n.Passed)
	f.setText("approval", n.Approval)
	f.setText("overriddenUntil", n.OverriddenUntil)
	setList(f, "needs", n.Needs, writeText)
	if n.Object != (ObjectRef{}) {
		f["object"] = writeRef(n.Object)
	}
	if n.Shared != nil {
		shared := map[string]any{"type": n.Shared.Type, "with": convertList(n.Shared.With, writeText)}
		if len(n.Shared.Secrets) > 0 {
			shared["secrets"] = convertMap(n.Shared.Secrets, func(k SecretKey) any { return map[string]any{"name": k.Name, "key": k.Key} })
		}
		if n.Shared.Open {
			shared["open"] = true
		}
		f["shared"] = shared
	}
	return map[string]any(f)
}

func writeRef(r ObjectRef) any {
	return map[string]any{"apiVersion": r.APIVersion, "kind": r.Kind, "name": r.Name}
}

func writeRaw(text json.RawMessage) any {
	if n := len(text); n >= 2 && text[0] == '"' && text[n-1] == '"' && bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return string(text[1 : n-1])
	}
	var v any
	_ = json.Unmarshal(text, &v) // What is not JSON is null.
	return v
}

// writeText mends a message that was cut inside a character: protobuf takes only UTF-8.
func writeText(s string) any {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

// fields is a JSON object. Its getters return the zero value for a field of another type.
type fields map[string]any

func fieldsOf(v any) fields {
	m, _ := v.(map[string]any)
	return m
}

func (f fields) object(name string) fields { return fieldsOf(f[name]) }

func (f fields) text(name string) string { return textOf(f[name]) }

func (f fields) number(name string) int64 {
	if n, ok := f[name].(float64); ok {
		return int64(n)
	}
	n, _ := f[name].(int64) // As a Kubernetes client decodes it.
	return n
}

func (f fields) setText(name, s string) {
	if s != "" {
		f[name] = writeText(s)
	}
}

func setList[T any](f fields, name string, items []T, write func(T) any) {
	if len(items) > 0 {
		f[name] = convertList(items, write)
	}
}

func convertList[A, B any](items []A, convert func(A) B) []B {
	if items == nil {
		return nil
	}
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func convertMap[A, B any](m map[string]A, convert func(A) B) map[string]B {
	if m == nil {
		return nil
	}
	out := make(map[string]B, len(m))
	for key, v := range m {
		out[key] = convert(v)
	}
	return out
}
