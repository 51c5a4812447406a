package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// What is new usually starts before what it replaces has stopped. A node that
// takes over an exclusive need goes the other way round: the old pods stop first.

const reasonStillHeld = "StillHeld"

// formerHolders returns the stable ids of the nodes that have given up an exclusive
// need which n is about to take, and whose pods may still be using it.
func (v *view) formerHolders(n *node) (need *node, holders []string) {
	for _, id := range n.Exclusive {
		need = v.byID[id]
		uses := func(o *driver.Object) bool { return o.Record.DependsOn(need.StableID) }
		if slices.ContainsFunc(n.Existing, uses) {
			continue
		}
		for _, o := range slices.AppendSeq(slices.Collect(maps.Values(v.existing)), maps.Values(v.leaving)) {
			holder := v.byStableID[o.Record.Node]
			if o.Record.Role != graph.Main || o.Record.OwnsData() || holder != nil && slices.Contains(holder.Needs, id) {
				continue
			}
			// A release passes, and forgets what it needed, before its old pods have ended.
			if stopping := v.kinds.of(o).Stopping; uses(o) || n.Prior.Reason == reasonStillHeld && stopping != nil && stopping(o) {
				holders = append(holders, o.Record.Node)
			}
		}
		if slices.Sort(holders); len(holders) > 0 {
			return need, slices.Compact(holders)
		}
	}
	return nil, nil
}

// checkExclusive holds a node until the former holders have stopped, or refuses it if they might wait for it in turn.
func (v *view) checkExclusive(n *node) []driver.Finding {
	need, holders := v.formerHolders(n)
	if need == nil {
		return nil
	}
	waiting := map[string]bool{}
	for _, other := range v.nodes {
		taken, _ := v.formerHolders(other)
		waiting[other.ID] = taken != nil || slices.ContainsFunc(other.Needs, func(id string) bool { return waiting[id] })
		for _, holder := range holders {
			keeps := v.byStableID[holder] == nil && slices.ContainsFunc(other.Existing, func(o *driver.Object) bool { return o.Record.DependsOn(holder) })
			if waiting[other.ID] && (other.StableID == holder || keeps) {
				return []driver.Finding{driver.Refusal(claim.ReasonChangeRefused, fmt.Sprintf(
					"cannot take %s over from %s, which cannot stop using it before this change is released; first take it from %[2]s in a change of its own", need.ID, holder))}
			}
		}
	}
	return []driver.Finding{{Action: driver.Wait, Reason: reasonStillHeld, Message: "waits for " + few(holders) + " to stop using " + need.ID, Brief: true}}
}

// makesWay reports whether a node waits for a removed one to stop.
func (v *view) makesWay(stableID string) bool {
	return slices.ContainsFunc(v.nodes, func(n *node) bool {
		if n.status.Reason != reasonStillHeld {
			return false
		}
		_, holders := v.formerHolders(n)
		return slices.Contains(holders, stableID)
	})
}
