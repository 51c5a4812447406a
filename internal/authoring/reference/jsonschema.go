package reference

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

// A node is a JSON Schema, in draft 7, which is what YAML editors read.
type node struct {
	Schema      string `json:"$schema,omitempty"`
	Description string `json:"description,omitempty"`
	Type        any    `json:"type,omitempty"`
	Default     any    `json:"default,omitempty"`
	Enum        []any  `json:"enum,omitempty"`

	Minimum          *float64 `json:"minimum,omitempty"`
	ExclusiveMinimum *float64 `json:"exclusiveMinimum,omitempty"`
	Maximum          *float64 `json:"maximum,omitempty"`
	ExclusiveMaximum *float64 `json:"exclusiveMaximum,omitempty"`
	MinLength        int      `json:"minLength,omitempty"`
	MaxLength        int      `json:"maxLength,omitempty"`
	Pattern          string   `json:"pattern,omitempty"`

	Items    *node `json:"items,omitempty"`
	MinItems int   `json:"minItems,omitempty"`
	MaxItems int   `json:"maxItems,omitempty"`

	Required             []string         `json:"required,omitempty"`
	Properties           map[string]*node `json:"properties,omitempty"`
	PropertyNames        *node            `json:"propertyNames,omitempty"`
	AdditionalProperties any              `json:"additionalProperties,omitempty"`

	OneOf []*node `json:"oneOf,omitempty"`
	AnyOf []*node `json:"anyOf,omitempty"`
	Not   *node   `json:"not,omitempty"`
}

// jsonSchema differs from the XRD where an editor can do more: it shows defaults, and marks unknown fields.
func jsonSchema(spec *schema.Schema) ([]byte, error) {
	root := &node{
		Schema: "http://json-schema.org/draft-07/schema#", Type: "object", Required: []string{"apiVersion", "kind", "metadata"}, AdditionalProperties: false,
		Properties: map[string]*node{
			"apiVersion": {Enum: []any{claim.APIVersion}},
			"kind":       {Enum: []any{claim.Kind}},
			"metadata":   {Type: "object"},
			"spec":       convert(spec),
			"status":     {Type: "object"},
		},
	}
	root.Properties["spec"].Properties["crossplane"] = &node{Type: "object", Description: "Crossplane's own. Only the platform may set it."}
	var b bytes.Buffer
	err := spell.WriteJSON(&b, root)
	return b.Bytes(), err
}

func convert(s *schema.Schema) *node {
	n := &node{Description: s.Description, Type: s.Type, Enum: s.Enum}
	if text := spell.JSON(s.Default); text != "{}" && text != "[]" {
		n.Default = s.Default
	}
	switch s.Type {
	case schema.Any:
		n.Type = nil
	case schema.IntOrString:
		n.Type = []schema.Type{schema.Integer, schema.String}
	case schema.Integer, schema.Number:
		n.Minimum, n.ExclusiveMinimum = limits(s.Min)
		n.Maximum, n.ExclusiveMaximum = limits(s.Max)
	case schema.String:
		n.MinLength, n.MaxLength = s.MinLength, s.MaxLength
		n.Pattern = portable(s.Pattern())
	case schema.Array:
		n.Items, n.MinItems, n.MaxItems = convert(s.Elem), s.MinLength, s.MaxLength
	case schema.Object:
		convertObject(n, s)
	case schema.Boolean:
	}
	return n
}

func limits(b *schema.Bound) (inclusive, exclusive *float64) {
	switch {
	case b == nil:
		return nil, nil
	case b.Exclusive:
		return nil, &b.Value
	}
	return &b.Value, nil
}

// goOnly matches the syntax of Go's patterns that JavaScript's refuse or misread.
var goOnly = regexp.MustCompile(`\(\?[^:]|\[:|\\[AzQpP]`)

// portable returns a pattern if an editor can apply it, and otherwise none.
func portable(pattern string) string {
	if goOnly.MatchString(pattern) {
		return ""
	}
	return pattern
}

func convertObject(n *node, s *schema.Schema) {
	n.Properties, n.AdditionalProperties = map[string]*node{}, false
	if s.Elem != nil {
		n.AdditionalProperties = convert(s.Elem)
	}
	if pattern := schema.FormatPattern(s.KeyFormat); pattern != "" && len(s.Fields) == 0 {
		n.PropertyNames = &node{Pattern: pattern}
	}
	for _, name := range s.FieldNames() {
		n.Properties[name] = convert(s.Fields[name])
		if s.Fields[name].Required {
			n.Required = append(n.Required, name)
		}
	}
	for _, name := range s.Choice {
		n.OneOf = append(n.OneOf, &node{Required: []string{name}})
	}
	if len(s.Choice) > 0 && !s.ChoiceRequired {
		n.OneOf = append(n.OneOf, &node{Not: &node{AnyOf: slices.Clone(n.OneOf)}})
	}
}
