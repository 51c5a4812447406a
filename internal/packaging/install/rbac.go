package install

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

const rbacVersion = rbacv1.GroupName + "/v1"

// crossplaneRole lets Crossplane compose exactly the catalog's kinds, and read
// what the composer asks about.
func crossplaneRole(c *catalog.Catalog) object {
	byGroup := map[string][]string{}
	for _, k := range c.Kinds() {
		gvk := schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
		byGroup[gvk.Group] = append(byGroup[gvk.Group], cmp.Or(k.Resource, plural(gvk)))
	}
	var rules []rbacv1.PolicyRule
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		rules = append(rules, manage(group, slices.Compact(slices.Sorted(slices.Values(byGroup[group])))...))
	}
	role := clusterRole("purlin:crossplane", append(rules,
		// A Namespace holds its tenant's values and allowances, and is the second owner of a retained object.
		// Nodes, with Liqo's kinds below, show the peers' labels, reflection policy and health.
		read("", "namespaces", "nodes"),
		// Whichever kind the catalog's own routes are, either may hold a host.
		read("networking.k8s.io", "ingresses"),
		read("gateway.networking.k8s.io", "httproutes"),
		read("storage.k8s.io", "storageclasses"),
		read("offloading.liqo.io", "namespaceoffloadings", "virtualnodes"),
		read("core.liqo.io", "foreignclusters"),
	)...)
	role["metadata"].(object)["labels"] = object{"rbac.crossplane.io/aggregate-to-crossplane": "true"}
	return role
}

var (
	takesS  = regexp.MustCompile(`[aeiou]y$`)
	takesES = regexp.MustCompile(`(x|z|ch|sh)$`)
)

// plural fixes the regular cases that Kubernetes' own guess gets wrong, such as Key and Index.
func plural(gvk schema.GroupVersionKind) string {
	switch singular := strings.ToLower(gvk.Kind); {
	case takesS.MatchString(singular):
		return singular + "s"
	case takesES.MatchString(singular):
		return singular + "es"
	}
	guessed, _ := meta.UnsafeGuessKindToResource(gvk)
	return guessed.Resource
}

// editorRole is for app teams. Crossplane's own edit role has every verb, and so may also approve and pin.
func editorRole() object { return clusterRole("purlin:editor", manage(claim.Group, claim.Plural)) }

func clusterRole(name string, rules ...rbacv1.PolicyRule) object {
	return object{"apiVersion": rbacVersion, "kind": "ClusterRole", "metadata": object{"name": name}, "rules": rules}
}

func read(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}}
}

func manage(group string, resources ...string) rbacv1.PolicyRule {
	rule := read(group, resources...)
	rule.Verbs = append(rule.Verbs, "create", "update", "patch", "delete")
	return rule
}
