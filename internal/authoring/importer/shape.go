package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

type kind int

const (
	anyKind kind = iota
	stringKind
	numberKind
	boolKind
	listKind
	mapKind
	objectKind
)

// A shape is a Terraform type, with the constraints that validations put on it.
type shape struct {
	kind   kind
	parent *shape
	elem   *shape   // of a list or map
	fields []*field // of an object
	tuple  bool     // a list that stands for a tuple, whose elements' types are not carried

	constraints
}

type constraints struct {
	enum    []string // nil allows any string
	integer bool
	terms   []string // CUE: bounds, patterns and validators
}

// A field is a variable, or an attribute of an object.
type field struct {
	variable, name      string // as the module and a claim spell it
	doc                 string
	required, sensitive bool
	fallback            cty.Value // the module's default; null if it has none
	shape               *shape
}

// within reports whether s is outer or a part of it.
func (s *shape) within(outer *shape) bool {
	return s != nil && (s == outer || s.parent.within(outer))
}

// field returns the attribute that the module calls variable, or nil.
func (s *shape) field(variable string) *field {
	for _, f := range s.fields {
		if f.variable == variable {
			return f
		}
	}
	return nil
}

func newField(v Variable, name string) (*field, error) {
	typ, defaults, err := variableType(v.attributes["type"])
	if err != nil {
		return nil, err
	}
	f := &field{
		variable: v.Name, name: name, doc: v.Description, required: v.Required, sensitive: v.Sensitive,
		fallback: cty.NullVal(typ), shape: newShape(typ, defaults, nil),
	}
	if v.Required {
		return f, nil
	}
	attribute := v.attributes["default"]
	value, diags := attribute.Expr.Value(nil)
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	if f.fallback, err = convert.Convert(value, typ); err != nil {
		return nil, fmt.Errorf("%s: the default of %s does not fit its type: %w", position(attribute.Range), v.Name, err)
	}
	return f, nil
}

func variableType(attribute *hcl.Attribute) (cty.Type, *typeexpr.Defaults, error) {
	if attribute == nil {
		return cty.DynamicPseudoType, nil, nil
	}
	// Terraform takes these two shorthands on top of HCL's type expressions.
	switch hcl.ExprAsKeyword(attribute.Expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, nil
	}
	typ, defaults, diags := typeexpr.TypeConstraintWithDefaults(attribute.Expr)
	if diags.HasErrors() {
		return cty.NilType, nil, diagnosticError(diags)
	}
	return typ, defaults, nil
}

func newShape(typ cty.Type, defaults *typeexpr.Defaults, parent *shape) *shape {
	if defaults == nil {
		defaults = &typeexpr.Defaults{}
	}
	s := &shape{parent: parent}
	switch {
	case typ == cty.String:
		s.kind = stringKind
	case typ == cty.Number:
		s.kind = numberKind
	case typ == cty.Bool:
		s.kind = boolKind
	case typ.IsListType(), typ.IsSetType():
		s.kind, s.elem = listKind, newShape(typ.ElementType(), defaults.Children[""], s)
	case typ.IsMapType():
		s.kind, s.elem = mapKind, newShape(typ.ElementType(), defaults.Children[""], s)
	case typ.IsTupleType():
		s.kind, s.elem, s.tuple = listKind, &shape{parent: s}, true
		s.terms = []string{fmt.Sprintf("list.MinItems(%d)", typ.Length()), fmt.Sprintf("list.MaxItems(%d)", typ.Length())}
	case typ.IsObjectType():
		s.kind = objectKind
		attributes := slices.Sorted(maps.Keys(typ.AttributeTypes()))
		names := camelNames(attributes)
		for _, a := range attributes {
			fallback, ok := defaults.DefaultValues[a]
			if !ok {
				fallback = cty.NullVal(cty.DynamicPseudoType)
			}
			s.fields = append(s.fields, &field{
				variable: a, name: names[a], required: !typ.AttributeOptional(a), fallback: fallback,
				shape: newShape(typ.AttributeType(a), defaults.Children[a], s),
			})
		}
	}
	return s
}
