package job

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// reasonRunReplaced is a job that waits for a run which never started to be given up.
const reasonRunReplaced = "ReplacingRun"

// Check stops a run while one that it may replace is not over. A Job that never
// started is given up, so that a mistyped image does not block its fix.
func (Driver) Check(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	others, answered := otherRuns(v, n, c.Step)
	if !answered {
		return driver.Unanswered()
	}
	if len(others) == 0 {
		return checkScheduled(v, n)
	}
	wait := driver.Waiting(reasonRunReplaced, "waits for its previous run, "+others[0].Ref.String()+", to end")
	wait.Brief = true
	// A pod is not ready while it stops either, and only our last status knows that it once was.
	wasRunning := n.Prior.Reason == reasonRunning || n.Prior.Reason == claim.ReasonRunActive
	for _, o := range others {
		switch {
		case wasRunning || !driver.Is(jobKind, o.Ref) || started(o.Live) || initializing(o.Live):
			wait.Reason = claim.ReasonRunActive
		case o.Live.Get("status", "ready") != nil:
			wait.Abandons = append(wait.Abandons, o)
		}
	}
	if wait.Reason == claim.ReasonRunActive {
		wait.Message += "; to stop that, delete it"
	}
	return []driver.Finding{wait}
}

// checkScheduled holds the first run of a job that was on a schedule until now.
func checkScheduled(v driver.View, n *driver.Node) []driver.Finding {
	return driver.CheckIdle(v, slices.DeleteFunc(slices.Clone(n.Existing), func(o *driver.Object) bool {
		return o.Record.Naming != "" || slices.ContainsFunc(n.Objects, func(wanted graph.Object) bool { return wanted.Ref == o.Ref })
	}))
}

// otherRuns returns the node's runs that have not ended and are not the step's.
// Before a new one it adds those of nodes that left the claim, which may be this one under
// its old key, and asks the cluster, since a run that was dropped is no longer observed.
func otherRuns(v driver.View, n *driver.Node, s driver.Step) (runs []*driver.Object, answered bool) {
	isRun := func(o *driver.Object) bool { return o.Record.Naming == graph.ByRun }
	i := slices.IndexFunc(s.Objects, isRun)
	if i < 0 && !s.Final() {
		return nil, true
	}
	add := func(o *driver.Object) {
		if slices.ContainsFunc(s.Objects, func(sent *driver.Object) bool { return sent.Ref == o.Ref }) {
			return
		}
		if state := v.Health(o, false).State; state != health.Healthy && state != health.Failed {
			runs = append(runs, o)
		}
	}
	for _, o := range n.Existing {
		if isRun(o) {
			add(o)
		}
	}
	if i < 0 || s.Objects[i].Live != nil {
		return runs, true
	}
	next := s.Objects[i]
	for _, o := range v.Removed() {
		if isRun(o) && driver.Is(jobKind, o.Ref) && !o.Record.OwnsData() {
			add(o)
		}
	}
	listed, answered := v.List(next.Ref, map[string]string{claim.LabelClaim: v.Name()})
	for _, live := range listed {
		r, id := live.Ref(), live.Label(claim.LabelNode)
		removed := driver.Is(jobKind, r) && live.Annotation(claim.AnnotationRecord) != "" && v.Graph().Node(id) == nil
		if v.Existing(r) == nil && (id == n.ID || removed) {
			add(&driver.Object{Ref: r, Key: driver.KeyOf(r), Live: live, Rule: next.Rule})
		}
	}
	return runs, answered
}
