package install

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// crossplaneRole lets Crossplane compose exactly the catalog's kinds, and read
// what the composer asks about.
func crossplaneRole(c *catalog.Catalog) object {
	byGroup := map[string][]string{}
	for _, k := range c.Kinds() {
		guessed, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(k.APIVersion, k.Kind))
		byGroup[guessed.Group] = append(byGroup[guessed.Group], cmp.Or(k.Resource, guessed.Resource))
	}
	var rules []rbacv1.PolicyRule
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{group},
			Resources: slices.Compact(slices.Sorted(slices.Values(byGroup[group]))),
			Verbs:     []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		})
	}
	read := func(group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}}
	}
	return object{
		"apiVersion": "rbac.authorization.k8s.io/v1",
		"kind":       "ClusterRole",
		"metadata":   object{"name": "purlin:crossplane", "labels": object{"rbac.crossplane.io/aggregate-to-crossplane": "true"}},
		"rules": append(rules,
			read("", "namespaces", "nodes"),
			read("offloading.liqo.io", "namespaceoffloadings", "virtualnodes"),
			read("core.liqo.io", "foreignclusters"),
		),
	}
}
