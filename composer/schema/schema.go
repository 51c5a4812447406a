// Package schema describes the fields of a claim as plain data.
//
// A catalog's CUE is walked into a Schema once. The same Schema then checks
// claims, fills their defaults and generates the XRD, which is why `purlin vet`
// and the API server agree, and why no error speaks in CUE's terms.
package schema

import (
	"maps"
	"regexp"
	"slices"
)

// A Type is a JSON type.
type Type string

// The types of a field.
const (
	Any         Type = ""
	String      Type = "string"
	Integer     Type = "integer"
	Number      Type = "number"
	Boolean     Type = "boolean"
	IntOrString Type = "intOrString"
	Array       Type = "array"
	Object      Type = "object"
)

// Refs says which references a field's text may hold.
type Refs int

// From ConstantRefs on, each level allows what those before it do.
const (
	NoRefs Refs = iota
	// NameRefs allows one plain output alone, as the name of a Secret or a ConfigMap.
	NameRefs
	// ConstantRefs allows the claim's and the environment's values.
	ConstantRefs
	// PlainRefs also allows workloads' addresses and plain outputs.
	PlainRefs
	// SensitiveRefs also allows sensitive outputs and, in a workload, secrets and configs.
	SensitiveRefs
	// EnvRefs also allows pod, as a whole value.
	EnvRefs
)

// loneOutput matches the text that NameRefs allows in place of a name.
var loneOutput = regexp.MustCompile(`^\$\(infra\.[-\w.]+\)$`)

// A Bound limits a number.
type Bound struct {
	Value     float64
	Exclusive bool
}

// A Schema describes one field. It is not changed once it is built.
type Schema struct {
	Type        Type
	Description string
	Required    bool
	// Default fills the field when it is absent. For an object it is the empty
	// object, whose own defaults are then filled in turn.
	Default any

	Enum     []any
	Min, Max *Bound
	// MinLength and MaxLength count a string's characters or a list's items.
	// A MaxLength of zero is no limit.
	MinLength, MaxLength int
	Patterns             []*regexp.Regexp
	// Format names a check on the value, and KeyFormat one on a map's keys.
	Format, KeyFormat string
	// Keys limits a map's keys, if it is set.
	Keys *Schema
	// Unread holds the CUE text of the constraints that no other field expresses.
	// Check passes over them.
	Unread []string

	// Fields are an object's fixed fields.
	Fields map[string]*Schema
	// Elem describes a list's items or a map's values.
	Elem *Schema
	// Choice lists fields of which at most one may be set, or with
	// ChoiceRequired exactly one.
	Choice         []string
	ChoiceRequired bool

	Refs Refs
	// Var is the module's name for a parameter that goes straight to it.
	Var string
	// Sensitive marks a parameter that may be wired, but never written in a claim.
	Sensitive bool

	// RenamedFrom lists the field's former names, oldest first. A claim may still use them.
	RenamedFrom []string
	// Deprecated says what to do instead of setting the field.
	Deprecated string
}

// FieldNames returns the names of the fixed fields, sorted.
func (s *Schema) FieldNames() []string { return slices.Sorted(maps.Keys(s.Fields)) }

// Pattern returns one that all text which Check accepts matches, or "".
func (s *Schema) Pattern() string {
	if len(s.Patterns) > 0 {
		return s.Patterns[0].String()
	}
	pattern := FormatPattern(s.Format)
	if pattern != "" && (s.Refs == ConstantRefs || s.Refs == NameRefs) {
		pattern += `|\$\(`
	}
	return pattern
}

// child returns the schema of an object's field, or nil if it has no such field.
func (s *Schema) child(name string) *Schema {
	if s.Type == Any {
		return s
	}
	if f, ok := s.Fields[name]; ok {
		return f
	}
	return s.Elem
}

// item returns the schema of a list's items.
func (s *Schema) item() *Schema {
	if s.Type == Any {
		return s
	}
	return s.Elem
}
