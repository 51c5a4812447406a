package reference

import (
	"cmp"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

// tenantRows lists what an environment takes from a Namespace.
func tenantRows(env catalog.Environment) [][]string {
	var rows [][]string
	required := map[bool]string{true: "yes", false: "no"}
	for _, name := range slices.Sorted(maps.Keys(env.Tenants.Values)) {
		v := env.Tenants.Values[name]
		place, gives := "Annotation "+code(v.Annotation), code("$(env."+name+")")+", of type "+v.Type
		if v.Label != "" {
			place = "Label " + code(v.Label)
		}
		if v.Pattern != "" {
			gives += ", which must match " + code(v.Pattern)
		}
		rows = append(rows, []string{place, gives, required[env.Requires(name)]})
	}
	for _, key := range slices.Sorted(maps.Keys(env.Tenants.Labels)) {
		rows = append(rows, []string{"Label " + code(key), "That label on objects and pods, and a cloud tag", required[!env.Tenants.Labels[key].Optional]})
	}
	if hosts := env.Tenants.Hosts; hosts != nil {
		rows = append(rows, []string{"Annotation " + code(claim.AnnotationAllowedHosts), "The hosts that routes may serve. Without it: " + cmp.Or(codes(*hosts), "none"), "no"})
	}
	return rows
}
