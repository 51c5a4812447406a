package rollout

import (
	"cmp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A Standing is where one claim stands in a rollout.
type Standing string

// The standings.
const (
	// Pending has not been moved yet.
	Pending Standing = "Pending"
	// Moving is on its way.
	Moving Standing = "Moving"
	// Ready is so at its current generation, with the version that it should have.
	Ready Standing = "Ready"
	// AwaitingApproval holds its wave until a person approves, and is no failure.
	AwaitingApproval Standing = "AwaitingApproval"
	// Failed counts against the budget.
	Failed Standing = "Failed"
	// Excused was not Ready before it was moved, and is no worse now.
	Excused Standing = "Excused"
	// Skipped is pinned by hand or follows another channel, and is left alone.
	Skipped Standing = "Skipped"
)

// A Report is a rollout, with where each claim stands.
type Report struct {
	State
	Claims []ClaimReport `json:"claims"`
}

// A ClaimReport is where one claim stands, and why if it is not Pending or Ready.
type ClaimReport struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Wave counts from 0, as State.Wave does.
	Wave     int      `json:"wave"`
	Standing Standing `json:"standing"`
	Message  string   `json:"message,omitempty"`

	claim Claim
}

// With returns the claims of a standing.
func (r *Report) With(s Standing) []ClaimReport {
	return slices.DeleteFunc(slices.Clone(r.Claims), func(c ClaimReport) bool { return c.Standing != s })
}

// Count returns how many claims of a wave have one of the standings.
func (r *Report) Count(wave int, standings ...Standing) int {
	n := 0
	for _, c := range r.Claims {
		if c.Wave == wave && slices.Contains(standings, c.Standing) {
			n++
		}
	}
	return n
}

// WaveCount includes the wave of the other namespaces, if any claim is in it.
func (r *Report) WaveCount() int {
	if slices.ContainsFunc(r.Claims, func(c ClaimReport) bool { return c.Wave == len(r.Waves) && c.Standing != Skipped }) {
		return len(r.Waves) + 1
	}
	return len(r.Waves)
}

func newReport(s State, claims []Claim) *Report {
	r := &Report{State: s, Claims: make([]ClaimReport, len(claims))}
	for i, c := range claims {
		standing, message := s.judge(c)
		r.Claims[i] = ClaimReport{Namespace: c.Namespace, Name: c.Name, Wave: s.waveOf(c.Namespace), Standing: standing, Message: message, claim: c}
	}
	// Excuses alone are no sign of health, and the next wave is gated on health.
	if r.Count(s.Wave, Ready, Pending, Moving, AwaitingApproval) == 0 && s.Phase.inWaves() && s.Wave+1 < r.WaveCount() {
		for i := range r.Claims {
			if c := &r.Claims[i]; c.Wave == s.Wave && c.Standing == Excused {
				c.Standing, c.Message = Failed, "no claim of its wave is Ready, so nothing shows that the version works; "+c.Message
			}
		}
	}
	return r
}

func (s State) judge(c Claim) (Standing, string) {
	switch {
	case c.Manual && !c.Pinned():
		return Skipped, "it is pinned to the revision " + c.Revision
	case !c.follows():
		return Skipped, "it does not follow the channel " + Stable
	case s.Phase.ended() && c.Mark == nil && c.Revision != s.Wanted().Revision && c.Revision != "" && !slices.Contains(s.TimedOut, c.key()):
		return Skipped, "it has moved on to " + Catalog{c.Version, c.Revision}.String()
	case s.Phase == Undoing || s.Phase == Undone:
		return s.judgeReturn(c)
	case s.Promoted && !c.Pinned():
		return s.health(c, s.To)
	case c.Mark == nil || c.Mark.Revision != s.To.Revision || !c.Manual && s.waveOf(c.Namespace) > s.Wave:
		return Pending, ""
	case !c.Manual:
		return Failed, "its pin was taken off; if Flux applies it, remove spec.crossplane.compositionUpdatePolicy from its manifest"
	}
	return s.health(c, s.To)
}

// judgeReturn has Pending for a claim that never moved.
func (s State) judgeReturn(c Claim) (Standing, string) {
	switch {
	case c.Mark == nil && !s.Promoted && c.Phase != claim.Ready:
		return Pending, ""
	case c.Pinned():
		return Moving, "it is still pinned"
	}
	return s.health(c, s.From)
}

func (s State) health(c Claim, want Catalog) (Standing, string) {
	timedOut := slices.Contains(s.TimedOut, c.key())
	excused := c.Mark != nil && c.Mark.Was != claim.Ready && !worse(c)
	switch {
	case c.at(want) && c.Phase == claim.Ready:
		return Ready, ""
	case c.Paused:
		return Excused, "it is paused, and takes the version when it is resumed"
	case !timedOut && (c.Revision != want.Revision || c.Phase == claim.Ready):
		return Moving, "its status is not about " + want.String() + " yet"
	case !timedOut && c.Phase == claim.Progressing:
		return Moving, c.Message
	case c.Phase == claim.AwaitingApproval && (!excused || c.Mark.Was != claim.AwaitingApproval):
		return AwaitingApproval, c.Message
	case excused:
		return Excused, "it was " + string(c.Mark.Was) + " before it was moved: " + c.Message
	case timedOut:
		return Failed, "it is not Ready after " + s.ClaimTimeout.Duration.String() + ": " + c.Message
	}
	return Failed, cmp.Or(c.Message, "it is "+string(c.Phase))
}

// worse reports whether something has broken that was well when the claim was marked.
func worse(c Claim) bool {
	if c.Phase == claim.Invalid || c.Mark.Was == claim.Invalid {
		return c.Mark.Was != claim.Invalid
	}
	return slices.ContainsFunc(c.Nodes, func(n claim.NodeStatus) bool {
		return n.Phase != claim.Ready && n.Reason != claim.ReasonBlocked && !slices.Contains(c.Mark.Unready, n.ID)
	})
}
