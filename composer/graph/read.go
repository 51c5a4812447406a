package graph

import "github.com/purlin-dev/purlin/composer/claim"

// A Read is a key of a Secret or a ConfigMap in the claim's namespace or, with no Key, all of them.
type Read struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Key  string `json:"key,omitempty"`
}

// Ref names the object.
func (r Read) Ref() claim.ObjectRef {
	return claim.ObjectRef{APIVersion: "v1", Kind: r.Kind, Name: r.Name}
}
