package claim

import "slices"

// claimPhases orders a claim's phases by how much they need a person.
var claimPhases = []Phase{Ready, Progressing, Degraded, AwaitingApproval, Failed}

// Effect returns the phase that the node gives its claim.
func (n NodeStatus) Effect() Phase {
	switch {
	case n.Reason == ReasonDestroyFailed || n.Reason == ReasonRetained:
		return Degraded
	case slices.Contains(claimPhases, n.Phase):
		return n.Phase
	}
	return Progressing
}

// Urgency ranks nodes as causes. One that only waits for another is no cause.
func (n NodeStatus) Urgency() int {
	rank := 2 * slices.Index(claimPhases, n.Effect())
	if n.Reason == ReasonBlocked || n.Reason == ReasonStillNeeded {
		rank--
	}
	return rank
}

// Cause returns the node that is most in the way. It is empty if every node is ready, or the claim is invalid.
func (s Status) Cause() (cause NodeStatus) {
	for _, n := range s.Nodes {
		if s.Phase != Invalid && n.Phase != Ready && (cause.ID == "" || n.Urgency() > cause.Urgency()) {
			cause = n
		}
	}
	return cause
}
