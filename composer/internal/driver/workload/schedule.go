package workload

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// hasActiveRun reports whether a CronJob has a running Job, which may be from the template before.
func hasActiveRun(o *driver.Object) bool {
	return !o.Live.Terminating() && len(o.Live.List("status", "active")) > 0
}

func suspendDraining(r *driver.Record, manifest resource.Object) {
	if r.Draining {
		manifest.Set(true, "spec", "suspend")
	}
}

// checkSchedule holds a new CronJob while what it may replace is at work: a run of its own node,
// or a CronJob that has left the claim. concurrency cannot see the runs of another.
func checkSchedule(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if !slices.ContainsFunc(c.Step.Objects, func(o *driver.Object) bool { return driver.Is(cronJobKind, o.Ref) && o.Live == nil }) {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(n.Existing), func(o *driver.Object) bool { return o.Record.Naming != graph.ByRun })
	removed := slices.DeleteFunc(v.Removed(), func(o *driver.Object) bool { return !driver.Is(cronJobKind, o.Ref) })
	return driver.CheckIdle(v, append(own, removed...))
}
