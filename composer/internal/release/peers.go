package release

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// matching returns the ids of the peers that a selector matches. Like Liqo and
// the scheduler, it goes by the labels of their Nodes.
func (p *pass) matching(placement graph.Placement) (ids []string, answered bool) {
	nodes, answered := p.ask(resource.Query{APIVersion: "v1", Kind: "Node", Labels: map[string]string{"liqo.io/type": "virtual-node"}})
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

// unmatched returns a placement of a workload that no peer of the namespace satisfies.
func (p *pass) unmatched(n *node) *graph.Placement {
	if len(n.Peers) == 0 || n.ID == graph.Offloading || !p.serves(health.Offloading) {
		return nil
	}
	live, known := p.get(offloadingRef)
	selected := health.SelectedClusters(live)
	for _, placement := range n.Peers {
		ids, answered := p.matching(placement)
		if known && answered && !slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(selected, id) }) {
			return &placement
		}
	}
	return nil
}

// keepsPeers asks for approval of an offloading that would leave a peer. Liqo
// then deletes the namespace there, with its volumes.
func (p *pass) keepsPeers(n *node, t *target) *stop {
	was := mainOf(n.have)
	if n.ID != graph.Offloading || was == nil || len(n.Peers) == 0 || n.Data.Delete {
		return nil
	}
	kept, answered := p.matching(n.Peers[0])
	if !answered {
		return unanswered
	}
	if left := slices.DeleteFunc(health.SelectedClusters(was.live), func(id string) bool { return slices.Contains(kept, id) }); len(left) > 0 {
		t.caution = "Liqo would delete the namespace, with its volumes, on " + strings.Join(left, ", ")
	}
	return nil
}
