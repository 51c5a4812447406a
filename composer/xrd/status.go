package xrd

import extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

type props = map[string]extv1.JSONSchemaProps

// statusSchema describes claim.Status. The API server prunes what it leaves out.
func statusSchema() extv1.JSONSchemaProps {
	objectRef := func(description string) extv1.JSONSchemaProps {
		return fields(description, props{"apiVersion": text("Its API version."), "kind": text("Its kind."), "name": text("Its name.")})
	}
	node := fields("One node.", props{
		"id":              text("The node's id, such as app or infra.db."),
		"phase":           text("Ready, Progressing, AwaitingApproval, Degraded, Failed, Waiting, Held or Removing."),
		"reason":          text("Why it is in that phase, in one CamelCase word."),
		"message":         text("Why it is in that phase, and what to do."),
		"revision":        text("The revision that was last released."),
		"passed":          text("Set once that release has been healthy. While it is, dependants may be released."),
		"needs":           list("The nodes that it waits for.", text("")),
		"object":          objectRef("The object that stands for it."),
		"approval":        text("The token that approves its pending change."),
		"overriddenUntil": text("When the override in force expires."),
		"shared": fields("What the claims that may ref it need to know.", props{
			"type": text("The entry's type."),
			"with": list("The claims that may ref it.", text("")),
			"open": {Type: "boolean", Description: "Whether it has been healthy at its wanted revision."},
			"secrets": mapOf("Where each sensitive output is.",
				fields("", props{"name": text("The Secret's name."), "key": text("The key in it.")})),
		}),
	})
	return fields("Where the release stands.", props{
		"observedGeneration": {Type: "integer", Format: "int64", Description: "The generation of the claim that this status describes."},
		"phase":              text("Ready, Progressing, AwaitingApproval, Degraded, Failed or Invalid."),
		"message":            text("The node that is in the way, why, and what to do."),
		"outputs": mapOf("The plain outputs, by infra key.",
			extv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true), XMapType: new("atomic")}),
		"nodes":    list("The nodes, in release order.", node),
		"removing": list("Objects that are watched until they are gone.", objectRef("")),
	})
}

func text(description string) extv1.JSONSchemaProps {
	return extv1.JSONSchemaProps{Type: "string", Description: description}
}

func fields(description string, p props) extv1.JSONSchemaProps {
	return extv1.JSONSchemaProps{Type: "object", Description: description, Properties: p}
}

func list(description string, item extv1.JSONSchemaProps) extv1.JSONSchemaProps {
	return extv1.JSONSchemaProps{Type: "array", Description: description, Items: &extv1.JSONSchemaPropsOrArray{Schema: &item}}
}

// mapOf is atomic, so that Crossplane's apply can drop its last entry.
func mapOf(description string, value extv1.JSONSchemaProps) extv1.JSONSchemaProps {
	return extv1.JSONSchemaProps{
		Type: "object", Description: description, XMapType: new("atomic"), AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Schema: &value},
	}
}
