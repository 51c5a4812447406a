// Package job drives nodes that run to completion: a run happens once for each
// definition, never beside another, and is not cut short by an edit.
//
// The run is usually a Job. A catalog may give any other kind, with its own health rule.
package job

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

var jobKind = claim.ObjectRef{APIVersion: "batch/v1", Kind: "Job"}

// Driver drives nodes of the kind Job.
type Driver struct{ driver.Base }

// ObjectKinds implements driver.Driver.
func (Driver) ObjectKinds() []driver.ObjectKind {
	return []driver.ObjectKind{{
		Kind: jobKind, Health: jobHealth, Busy: atWork, Carry: carrySuccess, Steer: suspendSucceeded,
		Serving: func(*driver.Object) bool { return false }, // A Job's pods go with it.
		Recover: func(guess *driver.Record, _ resource.Object) { guess.Role = graph.Transient },
	}, {Kind: receiptKind, Receipt: true}}
}

// Target implements driver.Driver.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	if len(n.Verifies) > 0 {
		return verify(v, n)
	}
	return target(v, n, "", nil)
}

// define returns a job in the edition that it has run in, unless it has changed since, and the digest of its run.
func define(v driver.View, n *driver.Node, subject string) (node *graph.Node, run string) {
	node = edition.Select(n.Node, releasedEdition(n), func(earlier *graph.Node) bool {
		run := runFor(driver.RunOf(v.Graph(), earlier), subject)
		return slices.ContainsFunc(n.Existing, func(o *driver.Object) bool { return o.Record.Run == run })
	})
	return node, runFor(driver.RunOf(v.Graph(), node), subject)
}

func releasedEdition(n *driver.Node) int {
	if receipt := n.Newest(receiptKey); receipt != nil {
		return min(n.ReleasedEdition(), receipt.Record.Edition)
	}
	return n.ReleasedEdition()
}

// attemptAt identifies one try at a run.
func attemptAt(v driver.View, n *driver.Node, run string) string {
	if token := v.RetryToken(n); token != "" {
		return digest.Of(driver.DigestDigits, run, token)
	}
	return run
}

// target keeps the run that was made for this definition and subject, with the values that
// it was made with, or else makes a new one, unless a receipt says that it has succeeded.
func target(v driver.View, n *driver.Node, subject string, amend func(*driver.Object)) (driver.Step, *driver.Finding) {
	node, run := define(v, n, subject)
	receipt, attempt := n.Newest(receiptKey), attemptAt(v, n, run)
	// A node with a Main object is more than its run, and all of it is still wanted.
	onlyRuns := node.Main().Name == ""
	switch kept := keptRun(v, n, run, attempt); {
	case onlyRuns && receipt != nil && (n.Once || receipt.Record.Run == run):
		return asItSucceeded(n, receipt), nil
	case onlyRuns && kept != nil:
		return withReceipt(v, n, kept, asItRan(n, kept)), nil
	case kept != nil:
		attempt = kept.Record.Revision
	}
	rev, stop := v.Bind(n, driver.Binding{As: node, Revision: attempt, Amend: amend})
	if stop != nil {
		return driver.Step{}, stop
	}
	// What a run mounts must exist before it does, however far the last release came.
	s := driver.NextStep(v, n, rev, 0)
	if s.Run = run; onlyRuns {
		// A run that failed has been answered by this one. To keep each would keep its files too.
		for _, o := range n.Existing {
			if o.Record.Naming == graph.ByRun && v.Health(o, false).State == health.Failed {
				s.Displaces = append(s.Displaces, o)
			}
		}
	}
	return s, nil
}

// keptRun returns the existing run that counts. A failed one does until it is retried.
func keptRun(v driver.View, n *driver.Node, run, attempt string) *driver.Object {
	var kept *driver.Object
	keptFailed := false
	for _, o := range n.Existing {
		if o.Record.Naming != graph.ByRun || o.Live.Terminating() {
			continue
		}
		state := v.Health(o, false).State
		counts := o.Record.Run == run && (state != health.Failed || attempt == run || o.Record.Revision == attempt)
		if n.Once && state == health.Healthy || counts && (kept == nil || keptFailed) {
			kept, keptFailed = o, state == health.Failed
		}
	}
	return kept
}

// asItRan returns a run and the objects that it names, as they are.
func asItRan(n *driver.Node, run *driver.Object) driver.Step {
	r := run.Record
	s := driver.Step{Revision: r.Revision, Serial: n.SerialFor(r.Revision), Run: r.Run, Edition: r.Edition}
	for _, o := range n.Existing {
		partOfRun := o.Record.Naming == graph.ByRun && o.Record.Revision == r.Revision
		if partOfRun || !o.Record.Anchors() && strings.Contains(run.Manifest, `"`+o.Ref.Name+`"`) {
			s.Objects = append(s.Objects, o.Again(o.Manifest))
		}
	}
	return s
}

// Assess implements driver.Driver.
func (Driver) Assess(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	return driver.Worst(v, n, s, func(o *driver.Object, verdict health.Verdict) health.Verdict {
		return withRemedy(v, n, o, verdict)
	})
}

func withRemedy(v driver.View, n *driver.Node, o *driver.Object, verdict health.Verdict) health.Verdict {
	if o.Record.Naming == graph.ByRun && verdict.State == health.Failed {
		verdict.Remedy = "change it, or " + driver.Command(v, "retry", n)
	}
	return verdict
}
