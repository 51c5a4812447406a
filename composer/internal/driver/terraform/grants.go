package terraform

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A node's grants are released before the pods that need the new ones, while
// those that need the old ones still run. So a release only adds to them, and
// a second takes away, once every user has passed at its wanted revision.

// keepsOldGrants reports whether a pod may still need what the node granted before.
func keepsOldGrants(v driver.View, n *driver.Node) bool {
	if n.Grants == "" {
		return false
	}
	users := v.Users(n)
	return len(users) > 0 && (!n.Settled || slices.ContainsFunc(users, func(user *driver.Node) bool { return user == nil || !user.Settled }))
}

// widen adds the grants that were last healthy to a variable of a Terraform
// object, and reports whether it lacked any.
func widen(variable string, o, was *driver.Object) (widened bool) {
	if was == nil || was.Manifest == o.Manifest {
		return false
	}
	before, text := was.Again(cmp.Or(was.Fallback, was.Manifest)).Verified()
	wanted := o.Decode()
	for _, v := range wanted.List("spec", "vars") {
		for _, old := range before.List("spec", "vars") {
			if v.Text("name") == variable && old.Text("name") == variable {
				both := union(old["value"], v["value"])
				widened, v["value"] = !reflect.DeepEqual(both, v["value"]), both
			}
		}
	}
	switch {
	case !widened:
	case reflect.DeepEqual(before, wanted):
		o.Manifest = text
	default:
		o.Manifest = string(ref.Marshal(wanted))
	}
	return widened
}

// lastGranted returns the revision whose grants a release of another must keep at hand.
func lastGranted(n *driver.Node, revision string) string {
	if n.Grants == "" {
		return ""
	}
	head := n.Head()
	if last := cmp.Or(head.LastHealthy, head.Revision); last != revision {
		return last
	}
	return ""
}

// union returns one of two values if that holds the other. Where they conflict, next wins.
func union(old, next any) any {
	switch next := next.(type) {
	case map[string]any:
		all := map[string]any{}
		before, _ := old.(map[string]any)
		maps.Copy(all, before)
		for key, v := range next {
			all[key] = union(before[key], v)
		}
		return all
	case []any:
		if before, _ := old.([]any); len(without(before, next)) > 0 {
			return slices.Concat(before, without(next, before))
		}
	}
	return next
}

// without returns the items that none of the others covers.
func without(items, others []any) []any {
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		return slices.ContainsFunc(others, func(other any) bool { return covers(other, item) })
	})
}

// covers reports whether a grant allows all that another does.
func covers(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		return maps.EqualFunc(fields, part, covers)
	case []any:
		items, _ := whole.([]any)
		return len(without(part, items)) == 0
	}
	return whole == part
}
