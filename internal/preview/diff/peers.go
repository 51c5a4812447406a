package diff

import (
	"github.com/purlin-dev/purlin/composer/graph"
)

// leaving returns the effects of an offloading that stops selecting clusters.
// No trial can show them, since only the real cluster knows its peers.
func leaving(before, after *graph.Node) []Effect {
	if after.Kind != graph.Liqo || before == nil || before.Kind != graph.Liqo {
		return nil
	}
	was, now := before.Peers[0], after.Peers[0]
	if now.Covers(was) {
		return nil
	}
	// The old side is healthy, so it has a cluster: with no overlap, one is sure to be left.
	provided := ""
	if now.Overlaps(was) {
		provided = "a cluster matches only the old selector"
	}
	destroy := Effect{Kind: Destroy, Detail: "Liqo deletes the namespace, with its volumes, on each cluster that is left", Provided: provided}
	if after.Protection.Delete {
		return []Effect{destroy}
	}
	return []Effect{{Kind: Approve, Detail: "awaits approval to leave a cluster", Provided: provided}, destroy}
}
