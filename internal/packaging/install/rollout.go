package install

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/rollout"
)

// version is the tag, or else a digest of what the Composition gives the function.
// The built-in catalog is the function's own, so without a tag it has none.
func (o Options) version() string {
	const digits = 12
	if o.Tag != "" || o.Files == nil {
		return o.Tag
	}
	text, _ := json.Marshal([]any{o.Environment, o.Files.WithLibrary()}) // Text cannot fail to be written, and maps are sorted.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])[:digits]
}

// rolloutObjects returns the place of a rollout's state, and the role of whoever drives one.
// The ConfigMap has none of the state's keys here, so applying it again leaves a rollout as it is.
func rolloutObjects() []object {
	claims, revisions := read(claim.Group, claim.Plural), read("apiextensions.crossplane.io", "compositionrevisions")
	claims.Verbs, revisions.Verbs = append(claims.Verbs, "patch", "pin"), append(revisions.Verbs, "patch")
	state := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{rollout.ConfigMap}, Verbs: []string{"get", "patch"}}
	return []object{
		{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": rollout.Namespace}},
		{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"namespace": rollout.Namespace, "name": rollout.ConfigMap},
			"data": object{"about": "purlin rollout keeps its state here."},
		},
		clusterRole("purlin:rollout", claims, revisions, read("", "namespaces"), state),
	}
}
