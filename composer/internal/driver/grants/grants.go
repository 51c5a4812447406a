// Package grants drives an identity that is made of objects, such as RoleBindings or
// an operator's policy members. What it granted stays until the pods that had it have gone.
package grants

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// Driver drives nodes of the kind Grants.
type Driver struct{ driver.Base }

// kept is the health rule of an object that stays only for older pods. New ones need not wait for it.
var kept = &graph.Health{Healthy: "true"}

// Target returns the wanted objects and, while a pod may need them, the grants that were last healthy.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	rev, stop := v.Bind(n, driver.Binding{})
	if stop != nil {
		return driver.Step{}, stop
	}
	// Once the wanted revision has been sent, what is left of the last is on its way out.
	widened := n.Head().Revision != rev.ID && driver.KeepsOldGrants(v, n) && widen(n, rev)
	s := driver.NextStep(v, n, rev, n.StagesDone(rev.ID))
	s.Interim, s.LastHealthy = widened, driver.LastGranted(n, rev.ID)
	s.Replacement = "first remove all access in a change of its own"
	return s, nil
}

// widen adds the grants that were last healthy to a revision, and reports whether it lacked any.
func widen(n *driver.Node, rev *driver.Revision) (widened bool) {
	head, wanted := n.Head(), rev.Objects
	for _, was := range n.Existing {
		manifest := was.ManifestAt(cmp.Or(head.LastHealthy, head.Revision))
		if manifest == "" || was.Record.Naming != "" {
			continue
		}
		old := was.Again(manifest)
		if i := slices.IndexFunc(wanted, func(o *driver.Object) bool { return o.Key == old.Key }); i >= 0 {
			widened = merge(wanted[i], old) || widened
			continue
		}
		// Outputs are read by key, and must come from the wanted object.
		if slices.ContainsFunc(wanted, func(o *driver.Object) bool { return o.Record.Key == old.Record.Key }) {
			old.Record.Key += "/previous"
		}
		_, old.Manifest = old.Verified()
		old.Rule, rev.Objects, widened = kept, append(rev.Objects, old), true
	}
	if widened {
		manifests := make([]string, len(rev.Objects))
		for i, o := range rev.Objects {
			manifests[i] = o.Manifest
		}
		slices.Sort(manifests)
		rev.ID = digest.Of(driver.DigestDigits, append(manifests, "widened")...)
	}
	return widened
}

// merge adds to an object what an older version of it granted, and reports whether it lacked any.
func merge(o, old *driver.Object) bool {
	wanted := map[string]any(o.Decode())
	both := driver.Union(map[string]any(old.Decode()), wanted)
	if reflect.DeepEqual(both, any(wanted)) {
		return false
	}
	o.Manifest = string(ref.Marshal(both))
	return true
}
