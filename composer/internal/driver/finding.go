package driver

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An Action is what a finding asks of the engine. Of several, the greatest decides.
type Action int

// The actions.
const (
	// NeedsApproval lets the change through once a person has approved it.
	NeedsApproval Action = iota
	// Wait holds the node until something else has happened.
	Wait
	// Refuse fails the node: waiting will not help.
	Refuse
)

// A Finding is one thing that stands in the way of a change.
type Finding struct {
	Action Action
	// Reason is one of those in docs/reference/reasons.md. The engine words a request for approval itself.
	Reason string
	// Message has the cause and the remedy, and completes a sentence that starts
	// with the node's id. For NeedsApproval it is the clause that follows "since".
	Message string

	// Brief says that a wait will soon be over, so the engine should look again soon.
	Brief bool
	// Abandons lists objects that must go for the wait to end.
	Abandons []*Object
	// Waivable lets a person end the wait of a Lost node, by an approval.
	Waivable bool
	// Drains lists objects that must start no more runs for the wait to end.
	Drains []*Object
	// Precaution marks a reason for approval that is not worth giving where every change needs one.
	Precaution bool
}

// Waiting returns a finding that holds a node.
func Waiting(reason, message string) Finding {
	return Finding{Action: Wait, Reason: reason, Message: message}
}

// Refusal returns a finding that fails a node.
func Refusal(reason, message string) Finding {
	return Finding{Action: Refuse, Reason: reason, Message: message}
}

// ApprovalSince returns a finding that asks for approval.
func ApprovalSince(why string) Finding { return Finding{Action: NeedsApproval, Message: why} }

// Unanswered holds a node until Crossplane has run a query. It is never seen.
func Unanswered() []Finding { return []Finding{Waiting("Checking", "is being checked")} }

// ReasonNameInUse is a node that waits for an earlier object to go.
const ReasonNameInUse = "NameInUse"

// NameInUse returns a finding that waits for an earlier object to go.
func NameInUse(message string) Finding {
	return Finding{Action: Wait, Reason: ReasonNameInUse, Message: message, Brief: true}
}

// CheckInstalled finds a kind that the cluster does not serve.
func CheckInstalled(v View, kind claim.ObjectRef) []Finding {
	switch yes, answered := v.Installed(kind); {
	case !answered:
		return Unanswered()
	case !yes:
		return []Finding{Refusal("CRDMissing", fmt.Sprintf("needs the kind %s (%s), which this cluster does not have; install its controller", kind.Kind, kind.APIVersion))}
	}
	return nil
}

// CheckName finds an object that has a name which the claim is about to use, and is not ours.
func CheckName(v View, r claim.ObjectRef, ours func(resource.Object) bool) []Finding {
	live, answered := v.Get(r)
	switch owner := live.Label(claim.LabelClaim); {
	case !answered:
		return Unanswered()
	case live == nil || ours(live) && !live.Terminating():
		return nil
	case live.Terminating() || owner == v.Name() && live.Controller().Text("kind") == claim.Kind:
		return []Finding{NameInUse("waits for an earlier " + r.String() + " to be deleted")}
	case owner != "":
		return []Finding{Refusal("NameTaken", fmt.Sprintf("cannot make %s, which belongs to the claim %s; rename one of them", r, owner))}
	}
	return []Finding{Refusal("NameTaken", fmt.Sprintf("cannot make %s, which exists and is not this claim's; delete it, or rename the claim or the entry", r))}
}

// CheckIdle holds a node that is to take the place of other objects, until none of them runs or can start to.
func CheckIdle(v View, others []*Object) []Finding {
	others = slices.DeleteFunc(slices.Clone(others), v.Idle)
	if len(others) == 0 {
		return nil
	}
	return []Finding{{Action: Wait, Reason: claim.ReasonRunActive, Message: "waits for the last run of " + others[0].Ref.String() + " to end", Brief: true, Drains: others}}
}

// CheckOwnsNothing finds a node that is to stand for another claim's, and still has an object of its own.
func CheckOwnsNothing(n *Node) []Finding {
	own := MainOf(n.Existing)
	if own == nil {
		return nil
	}
	return []Finding{Refusal(claim.ReasonChangeRefused,
		"is still this claim's own "+own.Ref.String()+"; put its entry back, or first remove it together with all that uses it")}
}
