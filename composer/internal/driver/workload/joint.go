package workload

import (
	"cmp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A shared release is over only when all its workloads have passed and its verifiers have
// succeeded. Until then a workload that has passed opens its gate, and keeps its way back.

// sharedAttempt identifies one try at a shared release, so that a change to any part of it, or a retry, tries all of it again.
func sharedAttempt(v driver.View, n *driver.Node) string {
	if !n.SharesRelease {
		return ""
	}
	var attempts []string
	for _, other := range v.Nodes() {
		if other.SharesRelease {
			attempts = append(attempts, other.Standing.Attempt)
		}
	}
	slices.Sort(attempts)
	return digest.Of(driver.DigestDigits, attempts...)
}

// confirmed reports whether the rest of a node's release has passed.
func confirmed(v driver.View, n *driver.Node) bool {
	unverified := func(job *driver.Node) bool {
		return job.Standing.Verdict(driver.FinalSubject(v, job)).State != health.Healthy
	}
	unfinished := func(other *driver.Node) bool { return n.Joint && other.Joint && !other.Standing.Passed }
	return !slices.ContainsFunc(verifiersOf(v, n), unverified) && !slices.ContainsFunc(v.Nodes(), unfinished)
}

// failureElsewhere returns the node that has failed a node's release, if another has, and why.
func failureElsewhere(v driver.View, n *driver.Node, attempt string) (id, cause string) {
	verifiers := verifiersOf(v, n)
	for _, other := range v.Nodes() {
		if other == n || !other.SharesRelease {
			continue
		}
		joint := n.Joint && other.Joint
		if f := other.Head().Failure; f != nil && f.Shared == attempt &&
			(joint || slices.ContainsFunc(verifiers, func(job *driver.Node) bool { return job.ID == f.Node })) {
			return cmp.Or(f.Node, other.ID), f.Cause
		}
		if joint && other.Standing.Failure != "" {
			return other.ID, other.Standing.Failure
		}
	}
	for _, job := range verifiers {
		if verdict := job.Standing.Verdict(driver.FinalSubject(v, job)); verdict.State == health.Failed {
			return job.ID, v.Explain(driver.Step{}, verdict)
		}
	}
	return "", ""
}

// dependantsAreBack reports whether a node can go back without stranding one that needs it: its rollback closes their gate.
func dependantsAreBack(v driver.View, n *driver.Node, attempt string) bool {
	behind := map[string]bool{n.ID: true}
	for _, other := range v.Nodes() {
		if !slices.ContainsFunc(other.Needs, func(id string) bool { return behind[id] }) {
			continue
		}
		behind[other.ID] = true
		if !other.Rollback || !other.SharesRelease || other.Prior.Phase == claim.Held || isBack(other) {
			continue
		}
		if id, _ := failureElsewhere(v, other, attempt); id != "" || other.Head().Failure != nil || other.Standing.Failure != "" {
			return false
		}
	}
	return true
}

// isBack reports whether a node has been sent all of its rollback, or has nothing to go back to.
func isBack(n *driver.Node) bool {
	head := n.Head()
	if head.Failure == nil {
		return head.LastHealthy == "" || head.LastHealthy == head.Revision
	}
	return head.Stage == 0 && !slices.ContainsFunc(n.Existing, func(o *driver.Object) bool {
		return o.Record.Role == graph.Transient || o.ManifestAt(head.Revision) != "" && o.Record.Compare(&head) != 0
	})
}
