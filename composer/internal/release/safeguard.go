package release

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

const tokenDigits = 12

func (p *pass) approves(token string) bool {
	return slices.Contains(p.entries(claim.AnnotationApprove), token)
}

// hold returns an existing object, to send it as it is. Only changes that make
// it safer pass: Delete to Retain, and the withdrawal of an approval, of which
// suspending is one.
func (p *pass) hold(was *object) *object {
	o := *was
	if o.held = true; o.record.Data == nil {
		return &o
	}
	data := *o.record.Data
	o.record.Data = &data
	n := p.byOrigin[o.record.Node]
	if data.Delete && p.retains(n, &o) {
		if data.Delete = false; !health.Is(health.Terraform, o.ref) {
			data.Anchor = p.anchor()
		}
	}
	suspended := n != nil && n.Data != nil && n.Data.Suspend
	if data.Manual = data.Manual || suspended; suspended || !p.stands(data.Approval, o.live) {
		data.Approval = nil
	}
	return &o
}

// retains reports whether the claim asks to retain an object's data. One that
// cannot be expanded does if its entry no longer says Delete, or says anything else.
func (p *pass) retains(n *node, o *object) bool {
	if p.Graph != nil {
		return n != nil && n.Data != nil && !n.Data.Delete
	}
	entry := p.written(o.live.Label(claim.LabelNode))
	policy := entry["deletionPolicy"]
	return entry != nil && policy != "Delete" && (policy != nil || o.record.Data.Stated)
}

// written returns a node's entry as it stands in the claim.
func (p *pass) written(id string) resource.Object {
	return p.Claim.Map("spec").Map(strings.Split(id, ".")...)
}

// stands reports whether an approval is still to be used. A plan's id depends
// only on the source revision, so one left in the spec would approve later changes.
func (p *pass) stands(a *approval, live resource.Object) bool {
	if a == nil || !p.approves(a.Token) || live.Text("status", "lastAttemptedRevision") != a.Source {
		return false
	}
	state := health.Of(live, nil).State
	return state != health.Healthy && state != health.Failed
}

// anchor returns the namespace as a second owner, or "" until that is answered.
func (p *pass) anchor() string {
	found, _ := p.ask(resource.Query{APIVersion: "v1", Kind: "Namespace", Name: p.namespace})
	if len(found) == 0 {
		return ""
	}
	return p.namespace + "/" + found[0].UID()
}

// needsAnchor reports whether a node's data goes when its objects do, and must not.
func (n *node) needsAnchor() bool { return n.Data != nil && n.Data.State == nil && !n.Data.Delete }

func (p *pass) anchored(n *node) *stop {
	if n.needsAnchor() && p.anchor() == "" {
		return unanswered
	}
	return nil
}

// safeguard sets what protects the data of a node that is being released.
func (p *pass) safeguard(n *node, t *target) {
	if n.Data == nil || t.want == nil {
		return
	}
	for _, o := range t.objects {
		if n.Data.State != nil && o.record.Role != graph.Main {
			continue
		}
		o.record.Data = &safeguards{Type: n.Data.Type, Stated: p.written(n.ID)["deletionPolicy"] == "Delete"}
		if o.record.Role == graph.Main {
			o.record.Data.Fixed = t.want.fixed
		}
		if n.Data.State != nil {
			p.safeguardTerraform(n, t, o)
		}
	}
	if n.Data.State == nil {
		p.safeguardObjects(n, t)
	}
}

func (p *pass) safeguardTerraform(n *node, t *target, o *object) {
	was, data := cmp.Or(p.sentData(o.key), &safeguards{}), o.record.Data
	if !t.passed || t.caution != "" {
		data.Guard = cmp.Or(t.caution, was.Guard)
	}
	data.Manual = n.Data.Manual || n.Data.Suspend || data.Guard != ""
	// tofu-controller destroys without asking, so turning Delete on is a change to approve.
	asksDelete := n.Data.Delete && !was.Delete && n.Data.Manual
	data.Delete = n.Data.Delete && (was.Delete || !data.Manual)

	if t.latch == "" || !data.Manual || n.Data.Suspend {
		return // Not yet released, or nothing to approve.
	}
	if was.Approval != nil {
		if p.stands(was.Approval, o.live) {
			data.Approval, t.approved = was.Approval, true
		}
		return
	}
	// The generation rises with every change, and with the approval itself, so a token is good once.
	token := func(parts ...string) string {
		return digest.Of(tokenDigits, append(parts, o.live.UID(), strconv.FormatInt(o.live.Generation(), 10), t.revision, strconv.FormatBool(asksDelete))...)
	}
	switch source := o.live.Text("status", "lastPlannedRevision"); {
	case t.verdict.State == health.Pending && p.harmless(n, o):
		data.Guard, data.Manual = "", false
	case t.verdict.State == health.Pending && p.approves(token("plan", source)):
		data.Approval = &approval{Token: token("plan", source), Plan: health.PendingPlan(o.live), Source: source}
		data.Delete = data.Delete || asksDelete
		t.approved = true
	case t.verdict.State == health.Pending:
		t.token, t.verdict.Message = token("plan", source), p.planMessage(o, asksDelete)
		if apply := o.live.Condition("Apply"); apply.Text("status") == "False" {
			t.verdict.Message, t.verdict.Cause = t.verdict.Message+"; its last apply failed", apply.Text("message")
		}
	case asksDelete && t.passed && t.verdict.State <= health.Working:
		data.Delete = p.awaitDelete(t, token("delete"))
	}
}

func (p *pass) sentData(key string) *safeguards {
	if was := p.existing[key]; was != nil {
		return was.record.Data
	}
	return nil
}

// awaitDelete reports whether turning on Delete is approved, and asks for that if not.
func (p *pass) awaitDelete(t *target, token string) bool {
	if p.approves(token) {
		return true
	}
	t.token = token
	t.verdict = health.Verdict{State: health.Pending, Reason: "DeletePending", Message: "awaits approval to turn on deletionPolicy: Delete"}
	return false
}

// safeguardObjects protects a node that is made of objects, and has no plan or state.
func (p *pass) safeguardObjects(n *node, t *target) {
	deletes := n.Data.Delete
	if was := mainOf(n.have); deletes && n.Data.Manual && (was == nil || was.record.Data == nil || !was.record.Data.Delete) {
		deletes = t.passed && p.awaitDelete(t, digest.Of(tokenDigits, "delete", t.latch, strconv.FormatInt(p.Claim.Generation(), 10)))
	}
	for _, o := range t.objects {
		if o.record.Data.Delete = deletes; !deletes {
			o.record.Data.Anchor = p.anchor()
		}
	}
}

// retainsLeftover reports whether an object that a node's type no longer makes must stay for its data.
func (p *pass) retainsLeftover(n *node, o *object) bool {
	main := mainOf(n.have)
	if n.Data == nil || o.record.Data == nil || o.record.Naming != "" || main == nil || main.record.Data == nil {
		return false
	}
	return !n.Data.Delete || !main.record.Data.Delete
}

// approvedChange stops a change to a node that is made of objects until it is approved.
func (p *pass) approvedChange(n *node, t *target) *stop {
	head := n.head()
	if n.Data == nil || n.Data.State != nil || !n.Data.Manual && t.caution == "" || head.Serial == t.serial {
		return nil
	}
	token := digest.Of(tokenDigits, "change", p.Claim.UID(), n.Origin, t.revision, strconv.Itoa(t.serial))
	if p.approves(token) {
		return nil
	}
	message := "awaits approval of its change"
	if t.caution != "" {
		message += ", since " + t.caution
	}
	return &stop{phase: claim.AwaitingApproval, reason: "ChangePending", message: message + "; " + p.approveHint(n), token: token}
}

func (p *pass) approveHint(n *node) string {
	return "run purlin approve " + p.name + " " + n.ID + " -n " + p.namespace
}
