package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

var claimKind = claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind}

// borrow advances a node that stands for another claim's. It sends nothing: it
// only gates its dependants, and gives them something to hold a Usage on.
func (p *pass) borrow(n *node, closed *stop) {
	var refused *stop
	switch own := mainOf(n.have); {
	case p.renamed[n.Origin] != "":
		refused = p.looksRenamed(n)
	case own != nil:
		refused = refuse(claim.ReasonChangeRefused, "is still this claim's own "+own.ref.String()+"; put its entry back, or first remove it together with all that uses it")
	case n.Borrowed.Claim == "":
		refused = p.borrowOffloading(n)
	default:
		refused = p.borrowEntry(n)
	}
	if s := cmp.Or(closed, refused); s != nil {
		n.open = false
		n.stopped(claim.Waiting, s)
	}
	n.status.Object = n.lent
}

// borrowEntry takes the owner's word, from its status, for the health and the
// outputs of its entry. The owner's latch is therefore ours.
func (p *pass) borrowEntry(n *node) *stop {
	b := n.Borrowed
	what := b.Node + " of the claim " + b.Claim
	owner, answered := p.get(claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind, Name: b.Claim})
	if !answered {
		return unanswered
	}
	status := claim.StatusOf(owner)
	theirs := status.Node(b.Node)
	current := status.ObservedGeneration == owner.Generation()
	switch {
	case owner == nil || owner.Terminating():
		return &stop{reason: "OwnerMissing", message: "waits for the claim " + b.Claim + ", which is not in this namespace"}
	case (theirs.Shared == nil || !slices.Contains(theirs.Shared.With, p.name)) && current:
		return refuse("NotShared", fmt.Sprintf("cannot use %s; that entry must exist, and list %s in its shareWith", what, p.name))
	case theirs.Shared == nil || !slices.Contains(theirs.Shared.With, p.name):
		return &stop{reason: "OwnerNotReady", message: "waits for " + what}
	case b.Type != "" && b.Type != theirs.Shared.Type:
		return refuse("NotShared", fmt.Sprintf("expects a %s, and %s is a %s; correct ref.type", b.Type, what, theirs.Shared.Type))
	}

	n.lent, n.values = theirs.Object, map[string]value{}
	for name, v := range status.Outputs[strings.TrimPrefix(b.Node, "infra.")] {
		n.values[name] = value{json: v}
	}
	for name, at := range theirs.Shared.Secrets {
		// Only a Secret that is marked as the owner's: a status is no licence to read any other.
		if secret, _ := p.get(secretRef(at.Name)); secret.Label(claim.LabelClaim) == b.Claim && readOutput(secret, at.Key) != nil {
			n.values[name] = p.remember(value{json: readOutput(secret, at.Key), sensitive: true, salt: secret.UID()})
		}
	}

	if !theirs.Shared.Open || !current {
		return &stop{reason: "OwnerNotReady", message: "waits for " + what + detail(theirs)}
	}
	n.open = true
	n.status.Phase, n.status.Revision, n.status.Passed = claim.Ready, theirs.Revision, theirs.Passed
	if theirs.Phase == claim.Degraded {
		n.stopped(claim.Degraded, &stop{reason: theirs.Reason, message: "is " + what + detail(theirs)})
	}
	return nil
}

// detail passes on a failure, but not the routine steps that would only churn our status.
func detail(theirs claim.NodeStatus) string {
	if urgency(theirs) < urgency(claim.NodeStatus{Phase: claim.Degraded}) {
		return ""
	}
	return ": " + theirs.Message
}

// borrowOffloading uses the namespace's offloading, whoever made it.
func (p *pass) borrowOffloading(n *node) *stop {
	switch yes, answered := p.installed(health.Offloading); {
	case !answered:
		return unanswered
	case !yes:
		return notInstalled(health.Offloading)
	}
	p.peers()
	live, answered := p.get(offloadingRef)
	if !answered {
		return unanswered
	}
	if live == nil || live.Terminating() {
		return refuse("NotOffloaded", "is missing: placement needs an offloaded namespace; add offloading to one claim in "+p.namespace)
	}
	t := &target{verdict: p.judgeOffloading(live, health.Of(live, nil))}
	t.latch = latch(fmt.Sprint(live.Generation()), 0, []*object{{live: live, record: record{Role: graph.Main}}})
	t.passed = t.verdict.State == health.Healthy || n.prior.Passed == t.latch
	n.open, n.lent = t.passed, offloadingRef
	p.describe(n, t)
	return nil
}
