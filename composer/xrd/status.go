package xrd

import (
	"encoding/json"
	"reflect"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purlin-dev/purlin/composer/claim"
)

// statusSchema describes claim.Status. The API server prunes what it leaves out.
func statusSchema() extv1.JSONSchemaProps {
	p := schemaOf(reflect.TypeFor[claim.Status]())
	p.Description = "Where the release stands."
	return p
}

// schemaOf describes a Go type. A map is atomic, so that Crossplane's apply can drop its last entry.
func schemaOf(t reflect.Type) extv1.JSONSchemaProps {
	if t == reflect.TypeFor[map[string]json.RawMessage]() {
		return extv1.JSONSchemaProps{Type: "object", XMapType: new("atomic"), XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.String:
		return extv1.JSONSchemaProps{Type: "string"}
	case reflect.Bool:
		return extv1.JSONSchemaProps{Type: "boolean"}
	case reflect.Int64:
		return extv1.JSONSchemaProps{Type: "integer", Format: "int64"}
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return extv1.JSONSchemaProps{Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(t.Elem()))}}
	case reflect.Map:
		return extv1.JSONSchemaProps{Type: "object", XMapType: new("atomic"), AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Schema: new(schemaOf(t.Elem()))}}
	}
	object := extv1.JSONSchemaProps{Type: "object", Properties: map[string]extv1.JSONSchemaProps{}}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		p := schemaOf(f.Type)
		if p.Description = f.Tag.Get("doc"); p.Items != nil {
			p.Items.Schema.Description = f.Tag.Get("item")
		}
		object.Properties[name] = p
	}
	return object
}
