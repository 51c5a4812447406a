package engine

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

var usageKind = claim.ObjectRef{APIVersion: "protection.crossplane.io/v1beta1", Kind: "Usage"}

// A usage keeps `of` from being deleted before `by` is gone. The function is not
// called for a deleted claim, so these are all that orders its teardown.
type usage struct {
	name string
	by   claim.ObjectRef
	of   driver.Use
	// node is the stable id of `by`.
	node string
}

func newUsage(node string, by claim.ObjectRef, of driver.Use) usage {
	return usage{name: digest.Name(by.Name, digest.Of(driver.DigestDigits, driver.KeyOf(by), of.Key()), maxLabel), by: by, of: of, node: node}
}

func readUsage(live resource.Object) usage {
	side := func(name string) claim.ObjectRef {
		return claim.ObjectRef{APIVersion: live.Text("spec", name, "apiVersion"), Kind: live.Text("spec", name, "kind"), Name: live.Text("spec", name, "resourceRef", "name")}
	}
	of := driver.Use{ObjectRef: side("of"), Namespace: live.Text("spec", "of", "resourceRef", "namespace")}
	return usage{name: live.Ref().Name, by: side("by"), of: of, node: live.Label(claim.LabelNode)}
}

// sweepUsages finds the Usages that a restore has left with no owner, so that nothing would ever delete them.
// One with any owner goes with that, and may be ordering the teardown of an earlier claim of this name.
func (v *view) sweepUsages() {
	all, _ := v.List(usageKind, map[string]string{claim.LabelClaim: v.name})
	for _, live := range all {
		if u := readUsage(live); len(live.List("metadata", "ownerReferences")) == 0 && !live.Terminating() {
			v.usages[u.key()] = u
		}
	}
}

func (u usage) key() string {
	return driver.KeyOf(claim.ObjectRef{APIVersion: usageKind.APIVersion, Kind: usageKind.Kind, Name: u.name})
}

// usageManifest gives the same for a Usage that is wanted as for one that is only held.
func (r *reconciler) usageManifest(u usage) resource.Object {
	used := r.kinds[groupKindOf(u.of.ObjectRef)]
	side := func(o claim.ObjectRef) plain.Lazy {
		return plain.Pairs("apiVersion", o.APIVersion, "kind", o.Kind, "resourceRef", plain.Pairs("name", o.Name))
	}
	m := resource.Object{
		"apiVersion": usageKind.APIVersion,
		"kind":       usageKind.Kind,
		"metadata":   plain.Pairs("labels", plain.Pairs(claim.LabelClaim, r.name, claim.LabelNode, u.node), "name", u.name),
		"spec":       plain.Pairs("by", side(u.by), "of", side(u.of.ObjectRef), "replayDeletion", used != nil && used.Replay && u.of.Namespace == ""),
	}
	if u.of.Namespace != "" {
		m.Set(u.of.Namespace, "spec", "of", "resourceRef", "namespace")
		m.Set(u.of.Namespace, "metadata", "labels", claim.LabelOfNamespace)
	}
	key := driver.KeyOf(u.by)
	by := r.leaving[key]
	if sent := r.sent[key]; sent != nil {
		by = sent.Object
	}
	// Crossplane makes `by` an owner too, but only once `of` exists. Until then, if `by`
	// outlives the claim, a foreground deletion of the claim would wait for the Usage for ever.
	if by != nil && outlivesClaim(by) && by.Live.UID() != "" {
		m.Set([]any{map[string]any{"apiVersion": u.by.APIVersion, "kind": u.by.Kind, "name": u.by.Name, "uid": by.Live.UID()}}, "metadata", "ownerReferences")
	}
	if !r.req.Lazy {
		return m.Whole()
	}
	return m
}

// wantedUsages returns one Usage for each edge between objects that are sent.
func (r *reconciler) wantedUsages(objects []*driver.Object, byNode map[string][]*driver.Object, edges dag) map[string]usage {
	wanted, inForce := make(map[string]usage, len(r.usages)), dag{}
	var added []usage
	exports := slices.ContainsFunc(objects, func(o *driver.Object) bool { return o.Record.Key == exportKey })
	for _, by := range objects {
		if !by.Record.Anchors() {
			continue
		}
		used := r.usedBy(by, byNode, edges)
		if exports {
			used = slices.Concat(used, r.neededToLinger(by, byNode))
		}
		for _, of := range used {
			u := newUsage(by.Record.Node, by.Ref, of)
			key := u.key()
			_, exists := r.usages[key]
			if exists {
				wanted[key] = u
			} else if r.stays(by) {
				added = append(added, u)
			}
			r.moving = r.moving || !exists && r.sent[by.Key] != nil
		}
	}
	for _, u := range r.usagesAhead(byNode) {
		wanted[u.key()] = u
	}
	// Usages in a cycle would never let go. One that we drop does not count, since Crossplane
	// deletes it before it applies anything. So an edge is reversed within one reconcile.
	for key, u := range r.usages {
		if _, kept := wanted[key]; !kept && r.req.Observed[key].Controller() == nil {
			wanted[key], r.moving = u, true // Crossplane deletes only what it controls, so it must first take this back.
		}
		if _, kept := wanted[key]; kept && len(added) > 0 {
			inForce[driver.KeyOf(u.by)] = append(inForce[driver.KeyOf(u.by)], u.of.Key())
		}
	}
	for _, u := range added {
		if inForce.add(driver.KeyOf(u.by), u.of.Key()) {
			wanted[u.key()] = u
		}
	}
	r.moving = r.moving || len(wanted) != len(r.usages)
	return wanted
}

// usagesAhead returns the Usages of Main objects that are yet to be made, on the sources that they could not go without.
// A Usage protects nothing until Crossplane has seen it, and the claim may be deleted at any moment.
func (r *reconciler) usagesAhead(byNode map[string][]*driver.Object) (usages []usage) {
	for _, n := range r.nodes {
		if n.Source.Ref.Name == "" || driver.MainOf(byNode[n.StableID]) != nil {
			continue
		}
		for _, o := range byNode[n.StableID] {
			if !driver.Is(n.Source.Ref, o.Ref) || !r.stays(o) {
				continue
			}
			if main, toCome := driver.MainToCome(r.view, &n.Node); toCome {
				usages = append(usages, newUsage(n.StableID, main, driver.Use{ObjectRef: o.Ref}))
			}
		}
	}
	return usages
}

// stays reports whether an object is sent, and not about to be dropped.
func (v *view) stays(o *driver.Object) bool {
	return v.sent[o.Key] != nil && !v.sent[o.Key].obsolete
}

// usedBy returns the objects that must outlive one: its node's inputs, and the
// Main objects of what it needs. A node with none that will go, such as a job or
// one that is retained, passes its own needs on.
//
// A retained object outlives its claim, so a Usage of its own would never let
// the claim's other objects go. It holds one only on those of other claims.
func (r *reconciler) usedBy(by *driver.Object, byNode map[string][]*driver.Object, edges dag) []driver.Use {
	if outlivesClaim(by) {
		return by.Record.Uses
	}
	var used []driver.Use
	collect := func(stableID string, role graph.Role) (goes bool) {
		for _, o := range byNode[stableID] {
			if o.Record.Role != role {
				continue
			}
			if goes = goes || !outlivesClaim(o); r.stays(o) && !r.leftOver(o) {
				used = append(used, driver.Use{ObjectRef: o.Ref})
			}
		}
		return goes
	}
	if by.Record.Role == graph.Main {
		collect(by.Record.Node, graph.Input)
	}
	seen := map[string]bool{}
	var follow func(*driver.Record)
	follow = func(record *driver.Record) {
		used = append(used, record.Uses...)
		for _, need := range slices.Concat(record.Needs, record.PreviousNeeds) {
			if seen[need] || !slices.Contains(edges[record.Node], need) {
				continue
			}
			if seen[need] = true; !collect(need, graph.Main) {
				for _, o := range byNode[need] {
					follow(&o.Record)
				}
			}
		}
	}
	follow(&by.Record)
	return used
}

// outlivesClaim reports whether an object is retained, with the namespace as its second owner.
func outlivesClaim(o *driver.Object) bool {
	return o.Record.Protection != nil && o.Record.Protection.Anchor != ""
}

// leftOver reports whether an object is only retained, by a node that has passed without it. A person may delete it.
func (r *reconciler) leftOver(o *driver.Object) bool {
	n := r.byStableID[o.Record.Node]
	return n != nil && n.Settled && outlivesClaim(o) && slices.Contains(n.change.Retained, o.Ref) &&
		!slices.ContainsFunc(r.Users(&n.Node), func(user *driver.Node) bool { return user == nil || !user.Settled })
}
