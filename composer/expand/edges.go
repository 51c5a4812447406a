package expand

import (
	"errors"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// The values of a job's `when`.
const (
	beforeRollout = "BeforeRollout"
	afterRollout  = "AfterRollout"
	once          = "Once"
	verify        = "Verify"
)

// need draws an edge. The first cause is kept, since it is the most exact.
func (e *entry) need(id string, cause claim.Path) {
	if _, ok := e.causes[id]; !ok {
		e.causes[id] = cause
	}
}

func (x *expansion) checkDependsOn() {
	for _, e := range x.entries {
		ids, _ := e.data["dependsOn"].([]any)
		for i, v := range ids {
			id, _ := v.(string)
			at := e.path.Field("dependsOn").Index(i)
			if x.byID[id] == nil {
				x.problems.Add(at, "there is no node %q%s", id, x.nodeHint(id, ""))
				continue
			}
			e.need(id, at)
		}
	}
}

func (e *entry) when() string {
	if e.pods == nil {
		return ""
	}
	return e.pods.When
}

// orderRuns places the jobs that are steps of the rollout. An implied edge
// gives way to what the claim says: a migration may need a worker or manifests,
// which then do not wait for it. Only the app's own edges never give way.
func (x *expansion) orderRuns() {
	x.followApp()
	for _, when := range []string{beforeRollout, afterRollout} {
		for _, job := range x.entries {
			if job.when() != when {
				continue
			}
			for _, e := range x.entries {
				serves := e.serves() || e.section == manifestsField
				switch {
				case when == beforeRollout && (serves || e.section == jobsField && e.when() != beforeRollout):
					x.imply(e, job, e.section == appField, job.path.Field("when"))
				case when == afterRollout && (serves || e.when() == verify):
					x.imply(job, e, e.section == appField, job.path.Field("when"))
				}
			}
		}
	}
}

// followApp has each migration wait for the app's dependsOn, such as a worker that is its
// database. It passes over what needs the migration's work: a job, a workload that runs
// the code of the app or of the migration, and whatever waits for one of those.
func (x *expansion) followApp() {
	app := x.byID[graph.App]
	if app == nil || app.pods == nil {
		return
	}
	ids, _ := app.data["dependsOn"].([]any)
	for _, job := range x.entries {
		if job.when() != beforeRollout {
			continue
		}
		follows := func(e *entry) bool {
			return e.section == jobsField || e.pods != nil && (e.pods.Image == app.pods.Image || e.pods.Image == job.pods.Image)
		}
		for _, v := range ids {
			id, _ := v.(string)
			if needed := x.byID[id]; needed != nil && !x.reaches(needed, follows, map[*entry]bool{}) {
				job.need(id, app.causes[id])
			}
		}
	}
}

func (x *expansion) imply(e, needed *entry, always bool, cause claim.Path) {
	if always || !x.reaches(needed, func(other *entry) bool { return other == e }, map[*entry]bool{}) {
		e.need(needed.node.ID, cause)
	}
}

func (x *expansion) reaches(from *entry, to func(*entry) bool, seen map[*entry]bool) bool {
	if to(from) {
		return true
	}
	seen[from] = true
	for id := range from.causes {
		if next := x.byID[id]; next != nil && !seen[next] && x.reaches(next, to, seen) {
			return true
		}
	}
	return false
}

// causeOf returns the most exact place that one of a cycle's edges comes from.
func (x *expansion) causeOf(cycle graph.Cycle) claim.Path {
	var best claim.Path
	for i, id := range cycle[:len(cycle)-1] {
		if cause := x.byID[id].causes[cycle[i+1]]; len(cause) > len(best) {
			best = cause
		}
	}
	return best
}

// order adds the implied edges, and returns the nodes in release order.
func (x *expansion) order() []*graph.Node {
	x.joinCompanions()
	x.passOnNeeds()
	x.orderRuns()
	x.joinRollback()
	x.linkVerifiers()
	nodes := make([]*graph.Node, len(x.entries))
	edges := 0
	for i, e := range x.entries {
		nodes[i], e.node.Needs = e.node, sortedKeys(e.causes)
		edges += len(e.causes)
	}
	x.checkResultLimits(edges)
	nodes, err := graph.Order(nodes)
	var cycle graph.Cycle
	if errors.As(err, &cycle) {
		x.problems.Add(x.causeOf(cycle), "%v; remove one of these edges", cycle)
	}
	return nodes
}
