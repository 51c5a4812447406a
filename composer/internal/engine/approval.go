package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A person approves one of four things: a change before it is sent, the plan that a
// controller has made of it, the turning on of deletionPolicy: Delete, or going on after a loss.

const (
	tokenDigits     = 12
	reasonSuspended = "Suspended"
)

func (v *view) approves(token string) bool {
	return slices.Contains(v.entries(claim.AnnotationApprove), token)
}

// awaitChange stops a change until it is approved, unless its plan can be. The
// release that is under way was approved when it began.
func (r *reconciler) awaitChange(n *node, c *candidate) *stop {
	manual := n.Protection != nil && n.Protection.Manual
	if !manual && c.reason.Message == "" || c.Empty() || n.plans() || n.Head().Serial == c.Step.Serial {
		return nil
	}
	token := digest.Of(tokenDigits, "change", r.req.Claim.UID(), n.StableID, c.Step.Revision, strconv.Itoa(c.Step.Serial))
	if r.approves(token) {
		return nil
	}
	c.Approval = "awaits approval of its change" + whichDeletes(c.Destroyed) + since(n, c.reason)
	return &stop{
		Finding: driver.Finding{Action: driver.NeedsApproval, Reason: "ChangePending", Message: c.Approval + "; " + driver.Command(r.view, "approve", &n.Node)},
		token:   token,
	}
}

// waiver returns the token that ends a lost node's wait. It is good for this one loss, and empty until that is recorded.
func waiver(n *node) string {
	if n.loss == "" {
		return ""
	}
	return digest.Of(tokenDigits, "waive", n.loss)
}

// waive drops the findings that a person has waived.
func (v *view) waive(n *node, findings []driver.Finding) []driver.Finding {
	return slices.DeleteFunc(findings, func(f driver.Finding) bool { return f.Waivable && v.approves(waiver(n)) })
}

// awaitWaiver stops a node until a finding ends by itself, or is waived.
func (v *view) awaitWaiver(n *node, f driver.Finding) *stop {
	token := waiver(n)
	if f.Brief = token == ""; !f.Brief {
		f.Action, f.Message = driver.NeedsApproval, f.Message+"; to start anew without it, "+driver.Command(v, "approve", &n.Node)
	}
	return &stop{Finding: f, token: token}
}

// deletes reports whether Delete is in force for a node whose data is in its objects.
func (r *reconciler) deletes(n *node, c *candidate) bool {
	p := n.Protection
	switch was := releasedProtection(n); {
	case !p.Delete:
		return false
	case was != nil && was.Delete:
		return true
	case p.Suspend:
		return false
	case p.Manual:
		return c.Passed && r.awaitDelete(c, digest.Of(tokenDigits, "delete", c.assessment.Release, strconv.FormatInt(r.req.Claim.Generation(), 10)))
	}
	return true
}

// awaitDelete reports whether turning on Delete is approved, and asks for that if not.
func (r *reconciler) awaitDelete(c *candidate, token string) bool {
	if r.approves(token) {
		return true
	}
	c.token, c.Approval = token, "awaits approval to turn on deletionPolicy: Delete"+whichDeletes(c.Retained)
	c.assessment.Verdict = health.Verdict{State: health.Pending, Reason: "DeletePending", Message: c.Approval}
	return false
}

func since(n *node, reason driver.Finding) string {
	if reason.Message == "" || reason.Precaution && n.Protection != nil && n.Protection.Manual {
		return ""
	}
	return ", since " + reason.Message
}

func whichDeletes(objects []claim.ObjectRef) string {
	if len(objects) == 0 {
		return ""
	}
	names := make([]string, len(objects))
	for i, r := range objects {
		names[i] = r.String()
	}
	return ", which deletes " + few(names)
}

const mostNamed = 3

// few lists the first of some names, and counts the rest.
func few(names []string) string { return atMost(mostNamed, names) }

func atMost(limit int, names []string) string {
	text := strings.Join(names[:min(len(names), limit)], ", ")
	if len(names) > limit {
		text += " and " + strconv.Itoa(len(names)-limit) + " more"
	}
	return text
}
