package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
)

func (r *reconciler) report() claim.Status {
	if r.req.Graph == nil {
		return r.reportInvalid()
	}
	s := claim.Status{ObservedGeneration: r.req.Claim.Generation(), Phase: claim.Ready, Removing: r.removing, Warnings: listed(r.req.Graph.AllWarnings())}
	s.Accepted, s.Tolerated = string(r.req.Graph.Fingerprint), r.tolerated()
	s.Nodes = slices.Grow(s.Nodes, len(r.nodes))
	for _, n := range r.nodes {
		s.Nodes = append(s.Nodes, n.status)
		if shown := n.shownOutputs(); len(shown) > 0 {
			if s.Outputs == nil {
				s.Outputs = map[string]map[string]json.RawMessage{}
			}
			s.Outputs[n.OutputsKey] = shown
		}
	}
	for _, gone := range r.removed {
		s.Nodes = append(s.Nodes, gone.status)
	}

	cause := s.Cause()
	if cause.ID == "" {
		s.Message = readyMessage(r.nodes)
		return s
	}
	s.Phase, s.Message = cause.Effect(), r.consequence(cause)+cause.Message
	if cause.OverriddenUntil != "" {
		s.Message += " (overridden until " + cause.OverriddenUntil + ")"
	}
	return s
}

// listed returns as many warnings as a status has room for.
func listed(warnings claim.Problems) []string {
	const mostShown, limit = 10, 500
	var lines []string
	for _, w := range warnings[:min(len(warnings), mostShown)] {
		lines = append(lines, fmt.Sprintf("%.*s", limit, w))
	}
	if len(warnings) > mostShown {
		lines = append(lines, fmt.Sprintf("and %d more, which purlin vet lists", len(warnings)-mostShown))
	}
	return lines
}

// escaped keeps text that a message quotes from hiding or reordering the rest.
func escaped(s claim.Status) claim.Status {
	s.Message = redact.Escaped(s.Message)
	for i, n := range s.Nodes {
		s.Nodes[i].Message = redact.Escaped(n.Message)
	}
	return s
}

// shownOutputs returns a node's plain outputs, as the status has them.
func (n *node) shownOutputs() map[string]json.RawMessage {
	if n.OutputsKey == "" {
		return nil
	}
	shown := make(map[string]json.RawMessage, len(n.Current.Values))
	for name, v := range n.Current.Values {
		if !v.Sensitive && string(v.JSON) != "null" && string(v.JSON) != "{}" {
			shown[name] = v.JSON
		}
	}
	maps.Copy(shown, n.masked)
	return shown
}

func readyMessage(nodes []*node) string {
	message := fmt.Sprintf("all %d nodes are ready", len(nodes))
	switch len(nodes) {
	case 0:
		return "the claim asks for nothing"
	case 1:
		message = nodes[0].ID + " is ready"
	}
	for _, n := range nodes {
		if n.notable {
			return message + "; " + n.status.Message
		}
	}
	return message
}

// consequence says what the cause does to the primary node, or else to the last node that waits for it.
func (r *reconciler) consequence(cause claim.NodeStatus) string {
	var victim *node
	for _, n := range r.nodes {
		if n.blocker != nil && n.blocker.ID == cause.ID && (victim == nil || !victim.Primary) {
			victim = n
		}
	}
	switch {
	case victim == nil || victim.blocker.Primary:
		return ""
	case victim.status.Phase == claim.Held:
		return victim.ID + " is held" + imageAfter(" at ", victim.Existing) + ": "
	}
	return victim.ID + " is waiting: "
}

// reportInvalid keeps all that the last status knew, so that fixing the claim costs no wait.
func (r *reconciler) reportInvalid() claim.Status {
	const mostShown, limit = 3, 1000
	s := r.prior
	s.ObservedGeneration, s.Phase = r.req.Claim.Generation(), claim.Invalid
	s.Nodes = slices.Clone(s.Nodes)
	for i := range s.Nodes {
		if n := &s.Nodes[i]; n.Phase != claim.Waiting && n.Phase != claim.Removing {
			n.Phase, n.Reason, n.Message, n.Approval, n.OverriddenUntil = claim.Held, claim.ReasonClaimInvalid, n.ID+" stays as it is until the claim is valid", "", ""
		}
	}
	lines := strings.Split(cmp.Or(r.req.Invalid, errors.New("the claim was not expanded")).Error(), "\n")
	s.Message = fmt.Sprintf("nothing is changed: %.*s", limit, strings.Join(lines[:min(len(lines), mostShown)], " | "))
	if len(lines) > mostShown {
		s.Message += fmt.Sprintf(" | and %d more, which purlin vet lists", len(lines)-mostShown)
	}
	return s
}
