package engine

import "github.com/purlin-dev/purlin/composer/resource"

func (v *view) NamespaceObject() (resource.Object, bool) {
	return first(v.ask(resource.Query{APIVersion: "v1", Kind: "Namespace", Name: v.namespace}))
}
