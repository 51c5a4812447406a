package expand

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The placement strategies that Go tells apart.
const (
	local  = "Local"
	remote = "Remote"
)

type placement struct {
	Strategy        string
	ClusterSelector metav1.LabelSelector
}

func (p placement) peers() graph.Placement {
	peers := graph.Placement{Only: p.Strategy == remote}
	if selector, err := metav1.LabelSelectorAsSelector(&p.ClusterSelector); err == nil { // The schema has reported any error.
		peers.Selector = selector.String()
	}
	return peers
}

// offloadedPeers returns the selector of the claim's own offloading, or nil.
// Liqo does not keep the scheduler from a peer that lacks the namespace.
func (x *expansion) offloadedPeers(e *entry) map[string]any {
	if len(e.node.Peers) == 0 {
		return nil
	}
	return object(x.byID[graph.Offloading].data, "clusterSelector")
}

// claimPlacement returns, as a field of a workload, where the claim says that pods run.
func (x *expansion) claimPlacement() map[string]any {
	if p := object(x.checked, placementField); p != nil {
		return map[string]any{placementField: p}
	}
	if strategy := object(x.checked, offloadingField)["podOffloadingStrategy"]; strategy != nil {
		return map[string]any{placementField: map[string]any{"strategy": strategy}}
	}
	return nil
}

func (e *entry) placements() []placement {
	if e.pods == nil {
		return nil
	}
	if len(e.pods.Rollout.Waves) == 0 {
		return []placement{e.pods.Placement}
	}
	var all []placement
	for _, w := range e.pods.Rollout.Waves {
		all = append(all, w.Placement)
	}
	return all
}

// prepareOffloading makes the pods that may leave wait for the namespace's
// offloading: this claim's own, or else a shared reference to another's.
func (x *expansion) prepareOffloading() {
	if p := object(x.checked, placementField); p != nil {
		x.spec.Fields[placementField].Missing(p, specPath.Field(placementField), &x.problems)
	}
	o := x.byID[graph.Offloading]
	if o != nil {
		x.complete(o, nil)
		policy, _ := o.data["deletionPolicy"].(string)
		x.checkFloor(o.path, "", policy)
		o.node.Protection = &graph.Protection{Type: offloadingField, Delete: policy != retain}
		var p placement
		convert(o.data, &p)
		o.node.Peers = []graph.Placement{p.peers()}
	}
	for _, e := range slices.Clone(x.entries) {
		if o != nil && o.data["podOffloadingStrategy"] == remote && x.staysHome(e) {
			x.problems.Add(o.path.Field("podOffloadingStrategy"),
				"Remote lets no pod of the namespace run here, and those of %s must; use Local, and give placement to what should leave", e.node.ID)
		}
		for i, p := range e.placements() {
			if p.Strategy == local || p.Strategy == "" {
				x.checkLocal(e, x.placementPath(e, i), p)
				continue
			}
			if o == nil {
				o = x.add(offloadingField, offloadingField, nil, nil, offloadingField)
				o.node.Kind = graph.SharedOffloading
			}
			e.need(graph.Offloading, e.path.Field(placementField))
			e.node.Peers = append(e.node.Peers, p.peers())
			x.checkReachable(x.placementPath(e, i), p.peers(), o.node.Peers)
		}
	}
	if o != nil {
		o.node.Credentials = x.env.Runner.Secrets
	}
}

// checkLocal refuses a selector that would select nothing. One that only an environment's defaults give is not the claim's.
func (x *expansion) checkLocal(e *entry, at claim.Path, p placement) {
	written := len(e.pods.Rollout.Waves) > 0 || object(x.checked, at[1:]...)["clusterSelector"] != nil
	if p.Strategy == local && written && p.peers().Selector != "" {
		x.problems.AddKey(at.Field("clusterSelector"), "picks peer clusters, never nodes, and Local runs on no peer; remove it, or use the strategy Remote or LocalAndRemote")
	}
}

// checkReachable refuses pods that must leave for clusters that cannot exist.
// offloaded is empty if another claim owns the offloading.
func (x *expansion) checkReachable(at claim.Path, p graph.Placement, offloaded []graph.Placement) {
	switch at = at.Field("clusterSelector"); {
	case !p.Only:
	case !p.Overlaps(p):
		x.problems.Add(at, "%.200s contradicts itself, so the pods could run nowhere", p.Selector)
	case len(offloaded) > 0 && !p.Overlaps(offloaded[0]):
		x.problems.Add(at, "%.200s can match no cluster that offloading selects (%.200s), so the pods could run nowhere; change one of the two",
			cmp.Or(p.Selector, "Remote"), offloaded[0].Selector)
	}
}

// placementPath returns where one of an entry's placements is written.
func (x *expansion) placementPath(e *entry, i int) claim.Path {
	if len(e.pods.Rollout.Waves) > 0 {
		return e.path.Field("rollout", "waves").Index(i).Field(placementField)
	}
	own := resource.Object(x.checked).Get(e.path.Field(placementField)[1:]...)
	if own == nil && e.section != jobsField && x.checked[placementField] != nil {
		return specPath.Field(placementField)
	}
	return e.path.Field(placementField)
}

// staysHome reports whether the entry has pods, or a Terraform runner, that cannot leave.
func (x *expansion) staysHome(e *entry) bool {
	if e.infra != nil {
		return e.section == graph.Identity && x.identityRunsTerraform(e) || e.infra.instance != nil && e.infra.instance.Module != nil
	}
	return slices.ContainsFunc(e.placements(), func(p placement) bool { return p.Strategy == local })
}
