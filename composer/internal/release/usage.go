package release

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/resource"
)

var usageKind = claim.ObjectRef{APIVersion: "protection.crossplane.io/v1beta1", Kind: "Usage"}

// A usage keeps `of` from being deleted before `by` is gone. The function is not
// called for a deleted claim, so these are all that orders its teardown.
type usage struct {
	name   string
	by, of claim.ObjectRef
	// node is the origin of `by`.
	node string
}

func readUsage(live resource.Object) usage {
	side := func(name string) claim.ObjectRef {
		s := live.Map("spec", name)
		return claim.ObjectRef{APIVersion: s.Text("apiVersion"), Kind: s.Text("kind"), Name: s.Text("resourceRef", "name")}
	}
	return usage{name: live.Ref().Name, by: side("by"), of: side("of"), node: live.Label(claim.LabelNode)}
}

func (u usage) key() string {
	return keyOf(claim.ObjectRef{APIVersion: usageKind.APIVersion, Kind: usageKind.Kind, Name: u.name})
}

func (u usage) manifest(claimName string) resource.Object {
	side := func(r claim.ObjectRef) map[string]any {
		return map[string]any{"apiVersion": r.APIVersion, "kind": r.Kind, "resourceRef": map[string]any{"name": r.Name}}
	}
	return resource.Object{
		"apiVersion": usageKind.APIVersion,
		"kind":       usageKind.Kind,
		"metadata":   map[string]any{"name": u.name, "labels": map[string]any{claim.LabelClaim: claimName, claim.LabelNode: u.node}},
		// A replay would delete an object that is still wanted, after one denied delete.
		"spec": map[string]any{"by": side(u.by), "of": side(u.of), "replayDeletion": false},
	}
}

// wantedUsages returns one Usage for each edge between objects that are sent.
func (p *pass) wantedUsages(objects []*object, byOrigin map[string][]*object, edges dag) map[string]usage {
	// A Usage that is being dropped counts until Crossplane has deleted it, so that
	// a reversed edge never has one in force in each direction.
	inCluster := dag{}
	for _, u := range p.usages {
		inCluster[keyOf(u.by)] = append(inCluster[keyOf(u.by)], keyOf(u.of))
	}
	wanted := make(map[string]usage, len(p.usages))
	for _, by := range objects {
		if !by.record.anchors() {
			continue
		}
		for _, of := range p.usedBy(by, byOrigin, edges) {
			u := usage{name: digest.Name(by.ref.Name, digest.Of(revisionDigits, by.key, keyOf(of)), maxRunName), by: by.ref, of: of, node: by.record.Node}
			_, exists := p.usages[u.key()]
			if exists || p.sent[by.key] != nil && !by.spare && inCluster.add(by.key, keyOf(of)) {
				wanted[u.key()] = u
			}
			p.tidying = p.tidying || !exists && p.sent[by.key] != nil
		}
	}
	p.tidying = p.tidying || len(wanted) != len(p.usages)
	return wanted
}

// usedBy returns the objects that must outlive one: its node's inputs, and the
// Main objects of what it needs. A node with none, such as a job, passes its own needs on.
func (p *pass) usedBy(by *object, byOrigin map[string][]*object, edges dag) []claim.ObjectRef {
	var used []claim.ObjectRef
	collect := func(origin string, role graph.Role) (found bool) {
		for _, o := range byOrigin[origin] {
			if found = found || o.record.Role == role; o.record.Role == role && !o.spare && p.sent[o.key] != nil {
				used = append(used, o.ref)
			}
		}
		return found
	}
	if by.record.Role == graph.Main {
		collect(by.record.Node, graph.Input)
	}
	seen := map[string]bool{}
	var follow func(r record)
	follow = func(r record) {
		used = append(used, r.Uses...)
		for _, need := range slices.Concat(r.Needs, r.Lingers) {
			if seen[need] || !slices.Contains(edges[r.Node], need) {
				continue
			}
			if seen[need] = true; !collect(need, graph.Main) {
				for _, o := range byOrigin[need] {
					follow(o.record)
				}
			}
		}
	}
	follow(by.record)
	return used
}
