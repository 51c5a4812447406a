package engine

import (
	"cmp"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// describe sets the status of a released node.
func (r *reconciler) describe(n *node, c *candidate) {
	s, verdict := &n.status, c.assessment.Verdict
	s.Revision, s.Object, s.Approval = c.Step.Revision, standsFor(c.Step.Objects), c.token
	if c.Passed {
		s.Passed = c.assessment.Release
	}
	s.Phase = phaseOf(verdict.State, c.Passed)
	say := func(phase claim.Phase, reason, message string) {
		s.Phase, s.Reason, s.Message = phase, reason, n.ID+" "+message
	}
	switch suspended := n.Protection != nil && n.Protection.Suspend; {
	case c.Step.Failure != nil:
		say(claim.Failed, claim.ReasonRolledBack, "was rolled back"+imageAfter(" to ", c.Step.Objects)+
			", as "+cmp.Or(c.Step.Failure.Node, "the new version")+" "+c.Step.Failure.Cause+"; change it, or "+driver.Command(r.view, "retry", &n.Node))
	case c.applying:
		say(claim.Progressing, "Applying", "is applying its approved plan")
	case suspended && (s.Phase == claim.Ready || verdict.State == health.Pending):
		if say(claim.Held, reasonSuspended, "is suspended, and applies nothing"); c.Passed {
			s.Phase, n.notable = claim.Ready, true
		}
	case s.Phase == claim.Ready && len(c.Retained) > 0:
		n.notable = true
		say(claim.Ready, "ObjectRetained", "keeps "+c.Retained[len(c.Retained)-1].String()+", which it no longer uses; delete that by hand, or set deletionPolicy: Delete")
	case s.Phase == claim.Ready && (verdict.State != health.Healthy || verdict.Message == ""):
	case verdict.Retrying && n.Prior.Revision == s.Revision && n.Prior.Phase == s.Phase:
		s.Reason, s.Message = n.Prior.Reason, n.Prior.Message
	case c.token != "":
		say(s.Phase, verdict.Reason, r.Explain(c.Step, verdict)+"; "+driver.Command(r.view, "approve", &n.Node))
	case verdict.State == health.Pending:
		say(claim.Progressing, "Applying", "is applying") // Its approval is changing hands.
	default:
		n.notable = verdict.Notable
		if say(s.Phase, verdict.Reason, r.Explain(c.Step, verdict)); verdict.Remedy != "" {
			s.Message += "; " + verdict.Remedy
		}
	}
	for _, p := range r.policies {
		reviewed := p.Review(r.view, &n.Node, *s)
		*s, n.notable = reviewed, n.notable || reviewed.Reason != s.Reason
	}
}

// Explain completes a sentence that starts with the node's id.
func (v *view) Explain(s driver.Step, verdict health.Verdict) string {
	message := verdict.Message
	if s.Stage > 0 && anchors(s.Objects) {
		message += " at " + s.StageName
	}
	if cause := v.oneLine(verdict.Cause); cause != "" {
		message += ": " + cause
	}
	return message
}

// imageAfter returns the image that some objects run, after a preposition, or nothing.
func imageAfter(preposition string, objects []*driver.Object) string {
	if image := driver.Image(objects); image != "" {
		return preposition + image
	}
	return ""
}
