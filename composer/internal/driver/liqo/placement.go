package liqo

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Review tells a node that its pods may leave for peers that do not exist.
func (Driver) Review(v driver.View, n *driver.Node, s claim.NodeStatus) claim.NodeStatus {
	placement := unmatched(v, n)
	if placement == nil {
		return s
	}
	if placement.Only && s.Phase == claim.Progressing {
		s.Phase = claim.Failed
	} else if s.Phase != claim.Ready {
		return s
	}
	s.Reason, s.Message = reasonNoCluster, n.ID+" has a clusterSelector ("+placement.Selector+") that matches none of the namespace's clusters"
	return s
}

// unmatched returns a placement of a node's pods that no peer of the namespace satisfies.
func unmatched(v driver.View, n *driver.Node) *graph.Placement {
	if len(n.Peers) == 0 || n.Kind == graph.Liqo || !driver.Serves(v, offloadingRef) {
		return nil
	}
	live, known := v.Get(offloadingRef)
	selected := selectedClusters(live)
	for _, placement := range n.Peers {
		ids, answered := matching(v, placement)
		if known && answered && !slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(selected, id) }) {
			return &placement
		}
	}
	return nil
}

// leftBehind returns the peers that an offloading has, and that a new selector does not match.
func leftBehind(v driver.View, live resource.Object, next graph.Placement) (ids []string, answered bool) {
	kept, answered := matching(v, next)
	return slices.DeleteFunc(selectedClusters(live), func(id string) bool { return slices.Contains(kept, id) }), answered
}

// matching returns the ids of the peers that a selector matches. Like Liqo and
// the scheduler, it goes by the labels of their Nodes.
func matching(v driver.View, placement graph.Placement) (ids []string, answered bool) {
	nodes, answered := v.ListCluster(claim.ObjectRef{APIVersion: "v1", Kind: "Node"}, map[string]string{"liqo.io/type": "virtual-node"})
	selector, err := labels.Parse(placement.Selector)
	for _, node := range nodes {
		set := labels.Set{}
		for k := range node.Map("metadata", "labels") {
			set[k] = node.Label(k)
		}
		if err == nil && selector.Matches(set) {
			ids = append(ids, set["liqo.io/remote-cluster-id"])
		}
	}
	return ids, answered
}
