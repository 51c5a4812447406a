// Package shared drives a reference to an infra entry of another claim.
//
// Such a node sends nothing. It gates its dependants and gives them outputs, on
// the word of the owner's status, and something to hold a Usage on.
package shared

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	reasonNotShared = "NotShared"
	reasonNotReady  = "OwnerNotReady"
)

// Driver drives nodes of the kind SharedEntry.
type Driver struct{ driver.Base }

// An owner is the claim that has the entry.
type owner struct {
	live   resource.Object
	status claim.Status
	// entry is its status for that node.
	entry claim.NodeStatus
	// given is what it exports, and secret the Secret of that, if it is in another namespace.
	given  graph.Export
	secret resource.Object
}

func readOwner(v driver.View, n *driver.Node, live resource.Object) owner {
	status := v.StatusOf(live)
	return owner{live: live, status: status, entry: status.Node(n.Shared.Node)}
}

// ownerOf returns the owner, and what keeps the node from using its entry.
func ownerOf(v driver.View, n *driver.Node) (owner, []driver.Finding) {
	if findings := driver.CheckOwnsNothing(n); findings != nil {
		return owner{}, findings
	}
	if n.Shared.Namespace != "" {
		return exporter(v, n)
	}
	return neighbour(v, n)
}

func (o owner) current() bool { return o.status.ObservedGeneration == o.live.Generation() }

func (o owner) lists(user string) bool {
	return o.entry.Shared != nil && slices.Contains(o.entry.Shared.With, user)
}

// detail passes on a failure, but not the routine steps that would only churn our status.
// The owner's message may quote anything of its claim, so it stays in its namespace.
func (o owner) detail() string {
	switch {
	case !slices.Contains([]claim.Phase{claim.Degraded, claim.AwaitingApproval, claim.Failed}, o.entry.Phase) && o.entry.Reason != claim.ReasonDestroyFailed:
		return ""
	case o.secret != nil:
		return ", which is " + string(o.entry.Phase) + "; ask its owner"
	}
	return ": " + o.entry.Message
}

// Outputs returns the plain outputs in the owner's status, and the sensitive ones in the Secrets that it names.
func (Driver) Outputs(v driver.View, n *driver.Node) driver.Outputs {
	o, findings := ownerOf(v, n)
	if findings != nil {
		return driver.Outputs{Withheld: n.Shared.Namespace != ""}
	}
	var out driver.Outputs
	if o.secret != nil {
		out = o.exported(n)
	} else {
		out = o.everything(v, n)
	}
	out.Upstream = append(slices.Clip(o.entry.Shared.Needs), driver.EntryDigest(o.live, n.Shared.Node))
	return out
}

// Target returns the owner's last healthy release, which is therefore ours.
func (Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	o, _ := ownerOf(v, n) // Check reports what is wrong.
	return driver.Step{Revision: o.entry.Revision, Release: o.entry.Passed, Passed: true}, nil
}

// Assess passes on that the entry has degraded.
func (Driver) Assess(v driver.View, n *driver.Node, _ driver.Step) health.Verdict {
	if o, _ := ownerOf(v, n); o.entry.Phase == claim.Degraded {
		return health.Verdict{State: health.Failed, Reason: o.entry.Reason, Message: "is " + n.Shared.Describe() + o.detail()}
	}
	return health.Verdict{}
}

// Check holds the node until the entry is shared with it, and has passed at the revision that its owner wants.
func (Driver) Check(v driver.View, n *driver.Node, _ driver.Change) []driver.Finding {
	o, findings := ownerOf(v, n)
	if findings != nil {
		return findings
	}
	if own := cycleThrough(v, n, o); own != "" {
		return []driver.Finding{driver.Refusal("Cycle",
			"is "+n.Shared.Describe()+", which depends on "+own+" of this claim, so neither could ever be removed; drop one of the two dependencies")}
	}
	if !o.entry.Shared.Open || !o.current() {
		return []driver.Finding{driver.Waiting(reasonNotReady, "waits for "+n.Shared.Describe()+o.detail())}
	}
	return nil
}

// cycleThrough returns a node of this claim that depends on n, and that n's entry depends on. Their Usages would keep each other for ever.
func cycleThrough(v driver.View, n *driver.Node, o owner) string {
	if len(o.entry.Shared.Needs) == 0 {
		return ""
	}
	dependants := map[string]bool{n.ID: true}
	for _, own := range v.Nodes() {
		if slices.ContainsFunc(own.Needs, func(id string) bool { return dependants[id] }) {
			if dependants[own.ID] = true; slices.Contains(o.entry.Shared.Needs, driver.EntryDigest(v.Claim(), own.ID)) {
				return own.ID
			}
		}
	}
	return ""
}
