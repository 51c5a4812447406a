package release

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

const reasonLeftover = "ObjectRetained"

// describe sets the status of a released node.
func (p *pass) describe(n *node, t *target) {
	s, v := &n.status, t.verdict
	s.Revision, s.Object, s.Approval = t.revision, cmp.Or(standsFor(t.objects), standsFor(n.have)), t.token
	if t.passed {
		s.Passed = t.latch
	}
	s.Phase, s.Reason, s.Message = phaseOf(v.State, t.passed), v.Reason, n.ID+" "+p.explain(n, t)
	switch suspended := n.Data != nil && n.Data.Suspend; {
	case t.failure != nil:
		s.Phase, s.Reason = claim.Failed, claim.ReasonRolledBack
		s.Message = n.ID + " was rolled back" + at(" to ", t.objects) + ", as the new version " + t.failure.Cause + "; change it, or " + p.retryHint(n)
	case t.approved:
		s.Phase, s.Reason, s.Message = claim.Progressing, "Applying", n.ID+" is applying its approved plan"
	case suspended && (s.Phase == claim.Ready || v.State == health.Pending):
		if s.Reason, s.Message = "Suspended", n.ID+" is suspended, and applies nothing"; !t.passed {
			s.Phase = claim.Held
		} else {
			s.Phase = claim.Ready
		}
	case s.Phase == claim.Ready && t.leftover.Name != "":
		s.Reason = reasonLeftover
		s.Message = n.ID + " keeps " + t.leftover.String() + ", which it no longer uses; delete that by hand, or set deletionPolicy: Delete"
	case s.Phase == claim.Ready && (v.State != health.Healthy || v.Message == ""):
		s.Reason, s.Message = "", ""
	case v.Retrying && n.prior.Revision == t.revision && n.prior.Phase == s.Phase:
		s.Reason, s.Message = n.prior.Reason, n.prior.Message
	case t.token != "":
		s.Message += "; " + p.approveHint(n)
	case v.State == health.Pending:
		s.Phase, s.Reason, s.Message = claim.Progressing, "Applying", n.ID+" is applying" // Its approval is changing hands.
	case v.Reason == "DeadlineExceeded" && n.Data == nil:
		s.Message += "; for the pods' own words, run purlin status " + p.name + " -n " + p.namespace
	case v.Reason == "JobFailed":
		s.Message += "; change it, or " + p.retryHint(n)
	case v.Reason == "Drifted" && n.Data != nil && n.Data.Manual && !n.Data.State.Observed:
		s.Message += "; for a plan that corrects it, " + p.retryHint(n)
	case v.Reason == "RollingOut" && t.passed:
		s.Reason, s.Message = "Unavailable", n.ID+" is short of pods: "+strings.Replace(v.Cause, " new ", " ", 1)
	}
	p.describePlacement(n)
}

func (p *pass) describePlacement(n *node) {
	placement := p.unmatched(n)
	if placement == nil {
		return
	}
	s := &n.status
	note := n.ID + " has a clusterSelector (" + placement.Selector + ") that matches none of the namespace's clusters"
	switch {
	case s.Phase == claim.Ready:
		s.Reason, s.Message = "NoClusterSelected", note
	case placement.Only && s.Phase == claim.Progressing:
		s.Phase, s.Reason, s.Message = claim.Failed, "NoClusterSelected", note
	}
}

func (p *pass) retryHint(n *node) string {
	return "run purlin retry " + p.name + " " + n.ID + " -n " + p.namespace
}

// explain completes a sentence about a target that starts with the node's id.
func (p *pass) explain(n *node, t *target) string {
	message := t.verdict.Message
	if t.stage > 0 && slices.ContainsFunc(t.objects, func(o *object) bool { return o.record.anchors() }) {
		message += " at " + n.Stages[t.stage-1].Name
	}
	if cause := p.oneLine(t.verdict.Cause); cause != "" {
		message += ": " + cause
	}
	return message
}

// at returns the image of a workload after a preposition, or nothing.
func at(preposition string, objects []*object) string {
	if o := mainOf(objects); o != nil {
		if containers := o.template().List("spec", "template", "spec", "containers"); len(containers) > 0 {
			return preposition + containers[0].Text("image")
		}
	}
	return ""
}

// oneLine makes a controller's text fit for a status. Values are removed before
// the text is reflowed or cut, either of which could hide one from the search.
func (p *pass) oneLine(text string) string {
	const limit = 300
	if text == "" {
		return ""
	}
	line := []rune(p.redact(health.ErrorLine(p.redact(text))))
	line = slices.DeleteFunc(line, unicode.IsControl)
	if len(line) > limit {
		return string(line[:limit]) + "..."
	}
	return string(line)
}

// redact removes every sensitive value that this claim has, in the forms in
// which programs print them. Old values are found in the input Secrets.
func (p *pass) redact(text string) string {
	const shortest = 4
	values := slices.Clone(p.secrets)
	for _, o := range p.existing {
		if o.record.Role == graph.Input {
			for key := range o.data {
				v, _ := o.live.SecretValue(key)
				values = append(values, v)
			}
		}
	}
	var forms []string
	for _, v := range values {
		quoted := ref.String(v)
		forms = append(forms, v, string(quoted[1:len(quoted)-1]), url.QueryEscape(v), url.PathEscape(v),
			strings.ReplaceAll(url.QueryEscape(v), "+", "%20"), base64.StdEncoding.EncodeToString([]byte(v)), strings.Join(strings.Fields(v), " "))
		forms = append(forms, strings.Split(v, "\n")...)
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, form := range forms {
		if len(form) >= shortest {
			text = strings.ReplaceAll(text, form, "(sensitive)")
		}
	}
	return text
}
