package diff

import (
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// podVolumes says what becomes of the volumes of a workload's pods, if its StatefulSet goes.
func (t *trial) podVolumes(name string, n *graph.Node) []Effect {
	leaves := func(e simulate.Event) bool {
		return e.Action == simulate.Gone && e.Object.Text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Retain"
	}
	if !t.did(name, n.ID, leaves) {
		return nil
	}
	return []Effect{{Kind: Retain, Detail: "the volumes of its pods stay, unused"}}
}

// changesKind reports whether a workload went from a Deployment to a StatefulSet, or back.
func (t *trial) changesKind(name string, n *graph.Node) bool {
	did := func(a simulate.Action, kind string) bool {
		return t.did(name, n.ID, func(e simulate.Event) bool { return e.Action == a && e.Object.Ref().Kind == kind })
	}
	return did(simulate.Created, "StatefulSet") && did(simulate.Gone, "Deployment") || did(simulate.Created, "Deployment") && did(simulate.Gone, "StatefulSet")
}
