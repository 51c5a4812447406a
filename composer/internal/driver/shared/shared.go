// Package shared drives a reference to an infra entry of another claim.
//
// Such a node sends nothing. It gates its dependants and gives them outputs, on
// the word of the owner's status, and something to hold a Usage on.
package shared

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Driver drives nodes of the kind SharedEntry.
type Driver struct{ driver.Base }

// An owner is the claim that has the entry.
type owner struct {
	live   resource.Object
	status claim.Status
	// entry is its status for that node.
	entry claim.NodeStatus
}

// ownerOf returns the owner, and what keeps the node from using its entry.
func ownerOf(v driver.View, n *driver.Node) (owner, []driver.Finding) {
	if findings := driver.CheckOwnsNothing(n); findings != nil {
		return owner{}, findings
	}
	ref := n.Shared
	live, answered := v.Get(claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind, Name: ref.Claim})
	if !answered {
		return owner{}, driver.Unanswered()
	}
	o := owner{live: live, status: v.StatusOf(live)}
	o.entry = o.status.Node(ref.Node)
	shares := o.entry.Shared != nil && slices.Contains(o.entry.Shared.With, v.Name())

	var f driver.Finding
	switch {
	case live == nil || live.Terminating():
		f = driver.Waiting("OwnerMissing", "waits for the claim "+ref.Claim+", which is not in this namespace")
	case !shares && o.current():
		f = driver.Refusal("NotShared", fmt.Sprintf("cannot use %s; that entry must exist, and list %s in its shareWith", nameOf(n), v.Name()))
	case !shares:
		f = driver.Waiting("OwnerNotReady", "waits for "+nameOf(n))
	case ref.Type != "" && ref.Type != o.entry.Shared.Type:
		f = driver.Refusal("NotShared", fmt.Sprintf("expects a %s, and %s is a %s; correct ref.type", ref.Type, nameOf(n), o.entry.Shared.Type))
	default:
		return o, nil
	}
	return owner{}, []driver.Finding{f}
}

func (o owner) current() bool { return o.status.ObservedGeneration == o.live.Generation() }

// detail passes on a failure, but not the routine steps that would only churn our status.
func (o owner) detail() string {
	if slices.Contains([]claim.Phase{claim.Degraded, claim.AwaitingApproval, claim.Failed}, o.entry.Phase) || o.entry.Reason == claim.ReasonDestroyFailed {
		return ": " + o.entry.Message
	}
	return ""
}

func nameOf(n *driver.Node) string { return n.Shared.Node + " of the claim " + n.Shared.Claim }

// Outputs returns the plain outputs in the owner's status, and the sensitive ones in the Secrets that it names.
func (Driver) Outputs(v driver.View, n *driver.Node) driver.Outputs {
	o, findings := ownerOf(v, n)
	if findings != nil {
		return driver.Outputs{}
	}
	values := map[string]driver.Value{}
	for name, value := range o.status.Outputs[strings.TrimPrefix(n.Shared.Node, "infra.")] {
		values[name] = driver.Value{JSON: value}
	}
	for name, at := range o.entry.Shared.Secrets {
		delete(values, name) // The status shows it masked, if at all.
		// Only a Secret that is marked as the owner's: a status is no licence to read any other.
		secret, _ := v.Get(driver.Secret(at.Name))
		if value := driver.ReadSecretKey(secret, at.Key); value != nil && secret.Label(claim.LabelClaim) == n.Shared.Claim {
			values[name] = driver.Value{JSON: value, Sensitive: true, Salt: secret.UID()}
		}
	}
	return driver.Outputs{Values: values, Owner: cmp.Or(o.status.Node(n.Shared.Node+graph.CompanionsSuffix).Object, o.entry.Object)}
}

// Target returns the owner's last healthy release, which is therefore ours.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	o, _ := ownerOf(v, n) // Check reports what is wrong.
	return driver.Step{Revision: o.entry.Revision, Release: o.entry.Passed, Passed: true}, nil
}

// Assess passes on that the entry has degraded.
func (Driver) Assess(v driver.View, n *driver.Node, _ driver.Step) health.Verdict {
	if o, _ := ownerOf(v, n); o.entry.Phase == claim.Degraded {
		return health.Verdict{State: health.Failed, Reason: o.entry.Reason, Message: "is " + nameOf(n) + o.detail()}
	}
	return health.Verdict{}
}

// Check holds the node until the entry is shared with it, and has passed at the revision that its owner wants.
func (Driver) Check(v driver.View, n *driver.Node, _ driver.Change) []driver.Finding {
	o, findings := ownerOf(v, n)
	if findings == nil && (!o.entry.Shared.Open || !o.current()) {
		return []driver.Finding{driver.Waiting("OwnerNotReady", "waits for "+nameOf(n)+o.detail())}
	}
	return findings
}
