// Package addons drives the node that holds the objects of an environment's add-ons.
//
// It is released before the pods that need its new objects, while those that need the old ones still run. So a
// release only adds, and a second takes away, once no old pod is left. A NetworkPolicy's name holds a digest of
// its spec and policies add up, so in between each pod takes the callers and the ports of both.
//
// The first policy that selects a pod takes away too: all that it does not list. It comes with the second release.
// For the same reason the last one goes with the first.
package addons

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// Driver drives nodes of the kind AddOns.
type Driver struct{ driver.Base }

// Target returns the wanted objects or, while old pods run, as much of that change as takes nothing from them.
// The engine asks again after the last node, when it knows which have settled.
func (d Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	s, stop := d.Base.Target(v, n)
	if stop != nil {
		return s, stop
	}
	added, dropped := without(s.Objects, n.Existing), without(n.Existing, s.Objects)
	if len(added)+len(dropped) == 0 {
		return s, nil
	}
	behind := firstBehind(v, n)
	if behind == "" {
		return s, nil
	}
	pods := podsOf(v)
	early := isolateAlone(added, n.Existing, pods)
	if len(early) > 0 && n.Settled {
		return driver.Step{}, new(driver.Waiting(claim.ReasonBlocked, "waits for "+behind+" before it isolates the pods that are running"))
	}
	s.Displaces = isolateAlone(dropped, s.Objects, pods)
	s.Objects, s.Keeps = without(s.Objects, early), without(dropped, s.Displaces)
	s.Interim = len(early)+len(s.Keeps) > 0
	return s, nil
}

func without(objects, others []*driver.Object) []*driver.Object {
	keys := make(map[string]bool, len(others))
	for _, o := range others {
		keys[o.Key] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *driver.Object) bool { return keys[o.Key] })
}

// firstBehind names a node that may have pods of another revision than the wanted one, or returns "".
func firstBehind(v driver.View, n *driver.Node) string {
	// users counts each node's objects that were released with n, those that are being deleted among them.
	users := map[*driver.Node]int{}
	for _, user := range v.Users(n) {
		users[user]++
	}
	for _, other := range v.Nodes() {
		if users[other] == 0 && !slices.Contains(other.Needs, n.ID) {
			continue
		}
		leaving, head := users[other], other.Head()
		for _, o := range other.Existing {
			if o.Record.DependsOn(n.StableID) {
				leaving--
			}
			replaced := o.Record.Revision != head.Revision && !o.Record.OwnsData()
			if atWork(v, o) && (!other.Settled || replaced || o.Live.Int("status", "terminatingReplicas") > 0) {
				return other.ID
			}
		}
		if leaving > 0 {
			return other.ID
		}
	}
	if users[nil] > 0 || slices.ContainsFunc(v.Removed(), func(o *driver.Object) bool { return atWork(v, o) && !o.Record.OwnsData() }) {
		return "the nodes that left the claim"
	}
	return ""
}

// atWork reports whether an object may have pods.
func atWork(v driver.View, o *driver.Object) bool {
	return o.Record.Anchors() && (o.Record.Naming != graph.ByRun || !v.Idle(o))
}
