package xrd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// structural returns a field as the API server wants it. It accepts all that
// Check does; the function makes the checks that it cannot. depth counts the
// enclosing maps and lists.
func structural(s *schema.Schema, depth int) extv1.JSONSchemaProps {
	p := extv1.JSONSchemaProps{Type: string(s.Type), Description: describe(s)}
	for _, e := range s.Enum {
		text, _ := json.Marshal(e) // It was decoded from JSON.
		p.Enum = append(p.Enum, extv1.JSON{Raw: text})
	}
	switch s.Type {
	case schema.Any:
		p.XPreserveUnknownFields, p.Nullable = new(true), true
	case schema.IntOrString:
		p.Type, p.XIntOrString = "", true
	case schema.Integer, schema.Number:
		if s.Min != nil {
			p.Minimum, p.ExclusiveMinimum = &s.Min.Value, s.Min.Exclusive
		}
		if s.Max != nil {
			p.Maximum, p.ExclusiveMaximum = &s.Max.Value, s.Max.Exclusive
		}
	case schema.String:
		p.Pattern = s.Pattern()
		p.MinLength, p.MaxLength = positive(s.MinLength), positive(s.MaxLength)
	case schema.Array:
		p.Items = &extv1.JSONSchemaPropsOrArray{Schema: new(structural(s.Elem, depth+1))}
		p.MinItems, p.MaxItems = positive(s.MinLength), positive(cmp.Or(s.MaxLength, claim.MaxEntries))
	case schema.Object:
		object(&p, s, depth)
	case schema.Boolean:
	}
	return p
}

func object(p *extv1.JSONSchemaProps, s *schema.Schema, depth int) {
	if s.Elem != nil && len(s.Fields) == 0 {
		// Without a bound, a rule on the values would exceed the API server's cost budget.
		p.MaxProperties = positive(claim.MaxEntries)
		p.AdditionalProperties = &extv1.JSONSchemaPropsOrBool{Schema: new(structural(s.Elem, depth+1))}
		return
	}
	// The API server prunes stored claims too, as it reads them. A field that a later catalog
	// drops must reach the function, which holds the claim, and not run on without its value.
	p.XPreserveUnknownFields = new(true)
	p.Properties = map[string]extv1.JSONSchemaProps{}
	for _, name := range s.FieldNames() {
		p.Properties[name] = structural(s.Fields[name], depth)
		if s.Fields[name].Required {
			p.Required = append(p.Required, name)
		}
	}
	if len(s.Choice) > 0 && depth <= 1 {
		p.XValidations = extv1.ValidationRules{choice(s)}
	}
}

func choice(s *schema.Schema) extv1.ValidationRule {
	tests := make([]string, len(s.Choice))
	for i, name := range s.Choice {
		tests[i] = "has(self." + celName(name) + ")"
	}
	list, names := "["+strings.Join(tests, ", ")+"]", strings.Join(s.Choice, ", ")
	if s.ChoiceRequired {
		return extv1.ValidationRule{Rule: list + ".exists_one(set, set)", Message: "needs exactly one of " + names}
	}
	return extv1.ValidationRule{Rule: list + ".filter(set, set).size() <= 1", Message: "may have only one of " + names}
}

// celName escapes a field's name as the API server does.
func celName(name string) string {
	const reserved = " true false null in as break const continue else for function if import let loop package namespace return var void while "
	if strings.Contains(reserved, " "+name+" ") {
		return "__" + name + "__"
	}
	return name
}

// describe adds the default to a field's description, since the schema carries none.
func describe(s *schema.Schema) string {
	description := strings.TrimSpace(s.Deprecation() + " " + s.Description)
	text, _ := json.Marshal(s.Default)
	if d := string(text); d != "null" && d != "{}" && d != "[]" {
		return strings.TrimSpace(fmt.Sprintf("%s Defaults to %s.", description, d))
	}
	return description
}

func positive(n int) *int64 {
	if n <= 0 {
		return nil
	}
	return new(int64(n))
}
