package engine

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// An action is what the engine does with a node.
type action int

const (
	// wait sends nothing.
	wait action = iota
	// hold sends what was sent before.
	hold
	// release sends what is wanted.
	release
)

// decide is the gate. It knows no kind of object, no stage and no approval.
//
//	needs passed  allowed  exists
//	yes           yes      -       release
//	otherwise              yes     hold
//	otherwise              no      wait
func decide(needsPassed, allowed, exists bool) action {
	switch {
	case needsPassed && allowed:
		return release
	case exists:
		return hold
	default:
		return wait
	}
}

// phaseOf is the phase of a released node. Once it has passed, a routine check
// is no news, and a failure degrades the claim but leaves the gate open.
//
//	             not passed        passed
//	Healthy      Progressing       Ready
//	Working      Progressing       Ready
//	Unavailable  Progressing       Degraded
//	Pending      AwaitingApproval  AwaitingApproval
//	Failed       Failed            Degraded
func phaseOf(s health.State, passed bool) claim.Phase {
	switch {
	case s == health.Pending:
		return claim.AwaitingApproval
	case passed && s <= health.Working:
		return claim.Ready
	case passed:
		return claim.Degraded
	case s == health.Failed:
		return claim.Failed
	default:
		return claim.Progressing
	}
}
