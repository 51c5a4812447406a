package diff

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// effects says what happened to a node of the new side.
func (t *trial) effects(name string, n *graph.Node, change Change) []Effect {
	var effects []Effect
	add := func(happened bool, kind Kind, detail string) {
		if happened {
			effects = append(effects, Effect{Kind: kind, Detail: detail})
		}
	}
	c, status := t.changeOf(name, n.ID), t.of(name, n.ID).status
	add(c.Approval != "", Approve, c.Approval)
	add(len(c.Destroyed) > 0, Destroy, "deletes "+named(c.Destroyed)+", with the data in it")
	add(len(c.Retained) > 0, Retain, "keeps "+named(c.Retained)+", which it no longer uses")
	add(t.did(name, n.ID, action(simulate.Applied)), Apply, "Terraform plans and applies")
	add(t.did(name, n.ID, startsJob), Run, "its Job runs")
	switch {
	case t.stops(name, n):
		effects = append(effects, stop)
	case t.did(name, n.ID, leavesGap):
		effects = append(effects, Effect{Kind: Downtime, Detail: "all its pods stop before new ones start"})
	default:
		add(t.did(name, n.ID, simulate.Event.Restarts) || t.changesKind(name, n), Restart, "its pods are replaced")
	}
	add(status.Phase == claim.Failed || status.Phase == claim.Degraded && t.of(name, n.ID).before.Phase == claim.Ready, Refuse, words(status))
	// A node that only stands behind another has lost nothing unless it has a change of its own.
	stopped := status.Phase == claim.Held || status.Phase == claim.Waiting
	add(stopped && (change != Affected || n.Kind.IsShared()), Hold, words(status))
	return append(effects, t.podVolumes(name, n)...)
}

func named(refs []claim.ObjectRef) string {
	names := make([]string, len(refs))
	for i, r := range refs {
		names[i] = r.String()
	}
	return strings.Join(names, ", ")
}

var stop = Effect{Kind: Stop, Detail: "all its pods stop"}

// stops reports whether a node had pods, and is left with none.
func (t *trial) stops(name string, n *graph.Node) bool {
	hasPods := func(o resource.Object) bool {
		return o.Get("spec", "template") != nil && o.Int("spec", "replicas") > 0
	}
	return !slices.ContainsFunc(t.of(name, n.ID).objects, hasPods) &&
		t.did(name, n.ID, func(e simulate.Event) bool {
			return hasPods(e.Before) || e.Action == simulate.Gone && hasPods(e.Object)
		})
}

// leavesGap reports whether an event replaces running pods with none serving in between.
func leavesGap(e simulate.Event) bool {
	replicas := e.Before.Int("spec", "replicas")
	recreates := e.Object.Text("spec", "strategy", "type") == "Recreate" || e.Object.Ref().Kind == "StatefulSet" && replicas == 1
	return e.Restarts() && replicas > 0 && recreates
}

func startsJob(e simulate.Event) bool {
	return e.Action == simulate.Created && e.Object.Ref().Kind == "Job"
}

func prunes(e simulate.Event) bool {
	return e.Action == simulate.Gone && e.Object.Ref().Kind == "Kustomization" && e.Object.Get("spec", "prune") == true
}

// words returns a status message without the id that it starts with.
func words(s claim.NodeStatus) string { return strings.TrimPrefix(s.Message, s.ID+" ") }

// fate says what became of a node that only the old side has.
func (t *trial) fate(name string, n *graph.Node) []Effect {
	status, left, c := t.of(name, n.ID).status, t.of(name, n.ID).objects, t.changeOf(name, n.ID)
	destroys := len(c.Destroyed) > 0
	if c.Node == "" { // The composer is not called for a deleted claim, so what was in force decides.
		destroys = n.Protection != nil && n.Protection.Delete
	}
	if n.ID == graph.Identity { // Roles hold no data.
		if destroys = false; len(left) == 0 {
			return []Effect{{Kind: Apply, Detail: map[bool]string{true: "Terraform deletes the roles", false: "the grants are deleted"}[n.Kind == graph.Terraform]}}
		}
	}
	switch {
	case status.Reason == claim.ReasonRetained: // The claim is Degraded until the removal is undone.
		return []Effect{{Kind: Refuse, Detail: words(status)}, {Kind: Retain, Detail: "its objects stay, with their data"}}
	case n.Kind == graph.Empty:
		return nil
	case len(left) == 0 && destroys && n.Kind == graph.Terraform:
		return []Effect{{Kind: Destroy, Detail: "Terraform destroys all that it made"}}
	case t.did(name, n.ID, prunes) && n.Protection != nil && !n.Protection.Delete:
		return []Effect{{Kind: Retain, Detail: "Flux deletes what it applied, apart from what may hold data"}}
	case t.did(name, n.ID, prunes):
		return []Effect{{Kind: Destroy, Detail: "Flux deletes all that it applied, volumes included"}}
	case n.Protection == nil && t.stops(name, n):
		return append([]Effect{stop}, t.podVolumes(name, n)...)
	case len(left) == 0 && !n.OwnsData():
		return t.podVolumes(name, n)
	case len(left) == 0 && n.Kind == graph.Terraform:
		return []Effect{{Kind: Retain, Detail: "its state and what it made stay, unmanaged"}}
	case len(left) == 0:
		return []Effect{{Kind: Destroy, Detail: "its objects are deleted, with what they hold"}}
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
	if destroys {
		return []Effect{hold, {Kind: Destroy, Detail: "once nothing uses it"}}
	}
	return []Effect{hold}
}
