package job

import (
	"encoding/json"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// People and clean-up tools delete finished Jobs, and a restore leaves out either them or
// their status. So a run that has succeeded gets a receipt: an empty ConfigMap with its record.

// receiptKey is the receipt's key in its node. No template's key has a slash.
const receiptKey = "purlin/receipt"

var receiptKind = claim.ObjectRef{APIVersion: "v1", Kind: "ConfigMap"}

// withReceipt adds a receipt to the step of a run that has succeeded.
func withReceipt(v driver.View, n *driver.Node, run *driver.Object, s driver.Step) driver.Step {
	unfinished := func(o *driver.Object) bool {
		return o.Record.Naming == graph.ByRun && v.Health(o, false).State != health.Healthy
	}
	if slices.ContainsFunc(s.Objects, unfinished) {
		return s
	}
	r := receiptKind
	r.Name = run.Ref.Name + "-succeeded"
	s.Receipt = &driver.Object{Ref: r, Key: driver.KeyOf(r), Record: driver.Record{Key: receiptKey, Edition: s.Edition}}
	s.Receipt.Manifest = string(ref.Marshal(map[string]any{
		"apiVersion": r.APIVersion, "kind": r.Kind, "metadata": map[string]any{
			"name": r.Name, "labels": map[string]string{claim.LabelClaim: v.Name(), claim.LabelNode: n.ID}, "annotations": map[string]string{"liqo.io/skip-reflection": "true"},
		},
	}))
	return s
}

// asItSucceeded returns a receipt, and whatever is left of its run.
func asItSucceeded(n *driver.Node, receipt *driver.Object) driver.Step {
	r := receipt.Record
	s := driver.Step{Revision: r.Revision, Serial: n.SerialFor(r.Revision), Run: r.Run, Edition: r.Edition, Receipt: receipt.Again(receipt.Manifest)}
	s.Receipt.Record.Edition = r.Edition
	for _, o := range n.Existing {
		if o.Record.Naming == graph.ByRun && o.Record.Revision == r.Revision && !o.Live.Terminating() {
			s.Objects = asItRan(n, o).Objects
			return s
		}
	}
	// What the node still lists stays, such as its ServiceAccount. The receipt stands for the run.
	for _, o := range n.Existing {
		if slices.ContainsFunc(n.Objects, func(wanted graph.Object) bool { return wanted.Ref == o.Ref }) {
			s.Objects = append(s.Objects, o.Again(o.Manifest))
		}
	}
	s.Objects, s.Receipt = append(s.Objects, s.Receipt), nil
	return s
}

func carrySuccess(next, was *driver.Object, _ string) {
	next.Record.Succeeded = jobHealth(was, false).State == health.Healthy
}

// suspendSucceeded changes nothing for a Job that is complete, and keeps a copy without that status from running.
func suspendSucceeded(r *driver.Record, manifest resource.Object) {
	if r.Succeeded {
		manifest.Set(true, "spec", "suspend")
	}
}

// succeededBefore reports whether a Job is such a copy.
func succeededBefore(job resource.Object) bool {
	var r driver.Record
	return job.Get("spec", "suspend") == true && json.Unmarshal([]byte(job.Annotation(claim.AnnotationRecord)), &r) == nil && r.Succeeded
}
