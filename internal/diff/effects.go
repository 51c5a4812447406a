package diff

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/simulator"
)

// effects says what happened to a node of the new side.
func (t *trial) effects(name string, n *graph.Node, change Change) []Effect {
	var effects []Effect
	add := func(happened bool, kind Kind, detail string) {
		if happened {
			effects = append(effects, Effect{Kind: kind, Detail: detail})
		}
	}
	asked, status := t.asked(name, n.ID), t.Status(name).Node(n.ID)
	request, _, _ := strings.Cut(words(asked), "; run purlin ")
	add(asked.ID != "", Approve, request)
	add(t.did(name, n.ID, action(simulator.Applied)), Apply, "Terraform plans and applies")
	add(t.did(name, n.ID, startsJob), Run, "its Job runs")
	if t.stops(name, n) {
		effects = append(effects, stop)
	} else {
		add(t.did(name, n.ID, simulator.Event.Restarts), Restart, "its pods are replaced")
	}
	add(status.Phase == claim.Failed, Refuse, words(status))
	// A node that only stands behind another has lost nothing unless it has a change of its own.
	stopped := status.Phase == claim.Held || status.Phase == claim.Waiting
	add(stopped && (change != Affected || n.Borrowed != nil), Hold, words(status))
	return effects
}

var stop = Effect{Kind: Stop, Detail: "all its pods stop"}

// stops reports whether a node had pods, and is left with none.
func (t *trial) stops(name string, n *graph.Node) bool {
	hasPods := func(o resource.Object) bool { return o.Ref().Kind == "Deployment" && o.Int("spec", "replicas") > 0 }
	return !slices.ContainsFunc(t.Objects(name, n.ID), hasPods) &&
		t.did(name, n.ID, func(e simulator.Event) bool {
			return hasPods(e.Before) || e.Action == simulator.Gone && hasPods(e.Object)
		})
}

func startsJob(e simulator.Event) bool {
	return e.Action == simulator.Created && e.Object.Ref().Kind == "Job"
}

func prunes(e simulator.Event) bool {
	return e.Action == simulator.Gone && e.Object.Ref().Kind == "Kustomization" && e.Object.Get("spec", "prune") == true
}

// words returns a status message without the id that it starts with.
func words(s claim.NodeStatus) string { return strings.TrimPrefix(s.Message, s.ID+" ") }

// fate says what became of a node that only the old side has.
func (t *trial) fate(name string, n *graph.Node) []Effect {
	status, left := t.Status(name).Node(n.ID), t.Objects(name, n.ID)
	switch {
	case t.did(name, n.ID, action(simulator.Destroyed)):
		return []Effect{{Kind: Destroy, Detail: "Terraform destroys all that it made"}}
	case t.did(name, n.ID, prunes):
		return []Effect{{Kind: Destroy, Detail: "Flux deletes all that it applied, volumes included"}}
	case n.Data == nil && t.stops(name, n):
		return []Effect{stop}
	case len(left) == 0 && n.Data == nil:
		return nil
	case len(left) == 0 && n.Data.State != nil:
		return []Effect{{Kind: Retain, Detail: "its state and what it made stay, unmanaged"}}
	case len(left) == 0:
		return []Effect{{Kind: Destroy, Detail: "its objects are deleted, with what they hold"}}
	case status.Reason == claim.ReasonRetained:
		return []Effect{{Kind: Retain, Detail: words(status)}}
	case status.Reason == claim.ReasonRenamed:
		return []Effect{{Kind: Hold, Detail: words(status)}}
	case status.ID == "" && !slices.ContainsFunc(left, func(o resource.Object) bool { return o.Controller() != nil }):
		return []Effect{{Kind: Retain, Detail: "its objects stay, unmanaged"}}
	}
	hold := Effect{Kind: Hold, Detail: "stays while another claim uses it"}
	if status.Phase == claim.Removing {
		hold.Detail = words(status)
	}
	// No later diff would show this destroy, since the entry is then on neither side.
	if n.Data != nil && n.Data.Delete {
		return []Effect{hold, {Kind: Destroy, Detail: "once nothing uses it"}}
	}
	return []Effect{hold}
}
