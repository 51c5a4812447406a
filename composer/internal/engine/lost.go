package engine

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An object is lost if it stood for things outside the cluster, and is gone
// although the claim never dropped it: as when a claim is restored without it.
//
// A backup has no status, so the only witness is Crossplane's list of the claim's
// objects, and the first reconcile replaces that with what we send. So until the
// object is sent again, an empty ConfigMap named after it takes its place in the
// list. One write makes that exchange, so no failure can come between the two.
const (
	placeholderSuffix = ".purlin-lost"
	// placeholderPrefix keeps placeholders out of the inventory.
	placeholderPrefix = "purlin-lost/"
	// refsManager is the field manager as which Crossplane writes that list.
	refsManager = "apiextensions.crossplane.io/composite"
)

// findLost returns the names of the lost objects, and marks their nodes.
func (v *view) findLost() []string {
	var lost []string
	for _, item := range v.req.Claim.List("spec", "crossplane", "resourceRefs") {
		r := claim.ObjectRef{APIVersion: item.Text("apiVersion"), Kind: item.Text("kind"), Name: item.Text("name")}
		if name, ok := strings.CutSuffix(r.Name, placeholderSuffix); ok {
			lost = append(lost, name)
		} else if k := v.kinds[groupKindOf(r)]; k != nil && k.Provisioner != nil && v.Existing(r) == nil && (v.restored() || v.hasPassed(r)) {
			lost = append(lost, r.Name)
		}
	}
	for _, n := range v.nodes {
		if name := mainName(n); slices.Contains(lost, name) && driver.MainOf(n.Existing) == nil {
			n.Lost, n.loss = true, v.req.Observed[placeholderPrefix+name].UID()
		}
	}
	return lost
}

// restored reports whether the claim came with its list of objects. One that
// Crossplane wrote may name objects that it has yet to create.
func (v *view) restored() bool {
	created := v.req.Claim.Time("metadata", "creationTimestamp")
	return !slices.ContainsFunc(v.req.Claim.List("metadata", "managedFields"), func(entry resource.Object) bool {
		return entry.Text("manager") == refsManager && !entry.Time("time").Before(created)
	})
}

func (v *view) hasPassed(r claim.ObjectRef) bool {
	return slices.ContainsFunc(v.prior.Nodes, func(n claim.NodeStatus) bool { return n.Object == r && n.Passed != "" })
}

// mainName returns the name of the object that stands for a node whose controller plans, or "".
func mainName(n *node) string {
	if n.plans() {
		return n.Main().Name
	}
	return ""
}

// sendPlaceholders adds one for each lost object that is not sent, and that the claim may still want.
func (r *reconciler) sendPlaceholders(lost []string, desired map[string]resource.Object) {
	for _, name := range lost {
		wanted := r.req.Graph == nil || slices.ContainsFunc(r.nodes, func(n *node) bool { return mainName(n) == name })
		for _, o := range r.sent {
			wanted = wanted && (o.Ref.Name != name || r.kinds.of(o.Object).Provisioner == nil)
		}
		if wanted {
			desired[placeholderPrefix+name] = resource.Object{
				"apiVersion": "v1", "kind": "ConfigMap",
				"metadata": map[string]any{"name": name + placeholderSuffix, "labels": map[string]any{claim.LabelClaim: r.name}},
			}
		}
	}
}
