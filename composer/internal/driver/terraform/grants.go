package terraform

import (
	"cmp"
	"reflect"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// keepsOldGrants is driver.KeepsOldGrants, for a module that has a variable of grants.
func keepsOldGrants(v driver.View, n *driver.Node) bool {
	return n.Grants != "" && driver.KeepsOldGrants(v, n)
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
				both := driver.Union(old["value"], v["value"])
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

// lastGranted is driver.LastGranted, for a module that has a variable of grants.
func lastGranted(n *driver.Node, revision string) string {
	if n.Grants == "" {
		return ""
	}
	return driver.LastGranted(n, revision)
}
