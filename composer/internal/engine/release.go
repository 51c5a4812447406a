package engine

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// release sends a node's target, and marks what that has replaced as obsolete.
func (r *reconciler) release(n *node, c *candidate) {
	s := &c.Step
	c.Released = true
	n.open, n.interim, n.revocable = c.Passed, s.Interim, s.Revocable
	n.Settled = c.Passed && !s.Revocable && !slices.ContainsFunc(s.Objects, r.busy)
	edges := r.edgesOf(n)
	for _, o := range s.Objects {
		r.send(n, c, o)
		if o.Record.Anchors() {
			o.Record.Needs, o.Record.PreviousNeeds, o.Record.Uses, o.Record.Edition = edges.Needs, edges.PreviousNeeds, edges.Uses, s.Edition
		}
	}
	r.trackBaselines(n, c)
	r.protect(n, c)
	r.export(n, c)
	r.sendReceipt(n, c)

	replaced := n.Settled || s.Failure != nil && c.assessment.State == health.Healthy
	// What old pods mount goes after they do.
	oldPods := slices.ContainsFunc(n.Existing, func(o *driver.Object) bool {
		return r.sent[o.Key].held && o.Record.Anchors() && !slices.Contains(c.Retained, o.Ref)
	})
	for _, o := range n.Existing {
		sent := r.sent[o.Key]
		if sent.held && !slices.Contains(c.Retained, o.Ref) && !slices.Contains(s.Keeps, o) {
			sent.obsolete = sent.obsolete || replaced && (o.Record.Anchors() || !oldPods) || slices.Contains(s.Displaces, o)
		}
	}
	r.markObsolete(r.unusedContent(n, s))
	r.describe(n, c)
}

// sendReceipt sends a step's receipt, unless a stranger has its name.
func (r *reconciler) sendReceipt(n *node, c *candidate) {
	if o := c.Step.Receipt; o != nil && (r.existing[o.Key] != nil || driver.CheckName(r.view, o.Ref, r.owns) == nil) {
		r.send(n, c, o)
	}
}

// send puts an object in the response, with the record of its release.
func (r *reconciler) send(n *node, c *candidate, o *driver.Object) {
	s, record, was := &c.Step, &o.Record, r.existing[o.Key]
	record.Version, record.Node = recordVersion, n.StableID
	record.Revision, record.Serial, record.Stage, record.Run, record.Failure = s.Revision, s.Serial, s.Stage, s.Run, s.Failure
	record.Imports = c.imports
	if (!c.Passed || s.Revocable) && s.LastHealthy != "" {
		if record.LastHealthy = s.LastHealthy; was != nil {
			o.Fallback = was.ManifestAt(s.LastHealthy)
		}
	}
	if carry := r.kinds.of(o).Carry; carry != nil && was != nil {
		carry(o, was, r.RetryToken(&n.Node))
	}
	for _, p := range r.policies {
		if recorder, ok := p.(driver.Recorder); ok {
			recorder.Note(r.view, o, was)
		}
	}
	if podContent(o) && !c.Passed {
		record.Unused = was == nil || r.sent[o.Key].Record.Unused
	}
	if sent := r.sent[o.Key]; sent != nil {
		*sent = outgoing{Object: o}
	} else {
		r.sent[o.Key] = &outgoing{Object: o}
	}
}

// edgesOf returns a record with the edges of a node's release.
func (r *reconciler) edgesOf(n *node) driver.Record {
	var edges driver.Record
	for _, id := range n.Needs {
		need := r.byID[id]
		if edges.Needs = append(edges.Needs, need.StableID); need.Current.Owner.Name != "" {
			edges.Uses = append(edges.Uses, driver.Use{ObjectRef: need.Current.Owner})
		}
		edges.Uses = append(edges.Uses, need.Current.Uses...)
	}
	if n.Settled && !n.interim {
		return edges
	}
	var before []string
	for _, o := range n.Existing {
		before = slices.Concat(before, o.Record.Needs, o.Record.PreviousNeeds)
		for _, used := range o.Record.Uses {
			if !slices.Contains(edges.Uses, used) {
				edges.Uses = append(edges.Uses, used)
			}
		}
	}
	if n.Prior.Revision != "" && n.Prior.Revision != n.Head().Revision {
		before = append(before, n.Prior.Needs...) // A release that our read does not show yet.
	}
	slices.Sort(before)
	edges.PreviousNeeds = slices.DeleteFunc(slices.Compact(before), func(id string) bool { return id == n.StableID || slices.Contains(edges.Needs, id) })
	return edges
}
