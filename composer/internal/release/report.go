package release

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// claimPhases orders a claim's phases by how much they need a person.
var claimPhases = []claim.Phase{claim.Ready, claim.Progressing, claim.Degraded, claim.AwaitingApproval, claim.Failed}

// effect returns the phase that a node gives its claim.
func effect(s claim.NodeStatus) claim.Phase {
	switch {
	case s.Reason == claim.ReasonDestroyFailed || s.Reason == claim.ReasonRetained:
		return claim.Degraded
	case slices.Contains(claimPhases, s.Phase):
		return s.Phase
	}
	return claim.Progressing
}

// urgency ranks nodes as causes. One that only waits for another is no cause.
func urgency(s claim.NodeStatus) int {
	rank := 2 * slices.Index(claimPhases, effect(s))
	if s.Reason == claim.ReasonBlocked || s.Reason == claim.ReasonStillNeeded {
		rank--
	}
	return rank
}

func (p *pass) report() claim.Status {
	if p.Graph == nil {
		return p.reportInvalid()
	}
	s := claim.Status{ObservedGeneration: p.Claim.Generation(), Phase: claim.Ready, Removing: p.removing}
	for _, n := range p.nodes {
		s.Nodes = append(s.Nodes, n.status)
		key, isInfra := strings.CutPrefix(n.ID, "infra.")
		for name, v := range n.values {
			if v.sensitive || !isInfra || string(v.json) == "null" || string(v.json) == "{}" {
				continue
			}
			if s.Outputs == nil {
				s.Outputs = map[string]map[string]json.RawMessage{}
			}
			if s.Outputs[key] == nil {
				s.Outputs[key] = map[string]json.RawMessage{}
			}
			s.Outputs[key][name] = v.json
		}
	}
	s.Nodes = append(s.Nodes, p.removed...)

	var cause claim.NodeStatus
	for _, n := range s.Nodes {
		if n.Phase != claim.Ready && (cause.ID == "" || urgency(n) > urgency(cause)) {
			cause = n
		}
	}
	if cause.ID == "" {
		s.Message = readyMessage(s.Nodes)
		return s
	}
	s.Phase, s.Message = effect(cause), p.consequence(cause)+cause.Message
	if cause.OverriddenUntil != "" {
		s.Message += " (overridden until " + cause.OverriddenUntil + ")"
	}
	return s
}

func readyMessage(nodes []claim.NodeStatus) string {
	message := fmt.Sprintf("all %d nodes are ready", len(nodes))
	switch len(nodes) {
	case 0:
		return "the claim asks for nothing"
	case 1:
		message = nodes[0].ID + " is ready"
	}
	for _, n := range nodes {
		if n.Reason == "Suspended" || n.Reason == "NoClusterSelected" || n.Reason == reasonLeftover {
			return message + "; " + n.Message
		}
	}
	return message
}

// consequence says what the cause does to the app, or else to the last node that waits for it.
func (p *pass) consequence(cause claim.NodeStatus) string {
	var victim *node
	for _, n := range p.nodes {
		if n.blocker != nil && n.blocker.ID == cause.ID && (victim == nil || victim.ID != graph.App) {
			victim = n
		}
	}
	switch {
	case victim == nil || cause.ID == graph.App:
		return ""
	case victim.status.Phase == claim.Held:
		return victim.ID + " is held" + at(" at ", victim.have) + ": "
	}
	return victim.ID + " is waiting: "
}

// reportInvalid keeps all that the last status knew, so that mending the claim costs no wait.
func (p *pass) reportInvalid() claim.Status {
	const mostShown, limit = 3, 1000
	s := p.prior
	s.ObservedGeneration, s.Phase = p.Claim.Generation(), claim.Invalid
	s.Nodes = slices.Clone(s.Nodes)
	for i := range s.Nodes {
		if n := &s.Nodes[i]; n.Phase != claim.Waiting && n.Phase != claim.Removing {
			n.Phase, n.Reason, n.Message, n.Approval, n.OverriddenUntil = claim.Held, claim.ReasonClaimInvalid, n.ID+" stays as it is until the claim is valid", "", ""
		}
	}
	lines := strings.Split(cmp.Or(p.Invalid, errors.New("the claim was not expanded")).Error(), "\n")
	s.Message = fmt.Sprintf("nothing is changed: %.*s", limit, strings.Join(lines[:min(len(lines), mostShown)], " | "))
	if len(lines) > mostShown {
		s.Message += fmt.Sprintf(" | and %d more, which purlin vet lists", len(lines)-mostShown)
	}
	return s
}

// How soon to look again. Crossplane's circuit breaker opens during an ordinary
// rollout and then drops events, so only a timer keeps a gate prompt.
const (
	ttlUnwatched = time.Second
	ttlMoving    = 2 * time.Second
	ttlStuck     = 10 * time.Second
	ttlSettled   = time.Minute
)

func (p *pass) ttl(s claim.Status) time.Duration {
	moving := p.tidying || s.Phase != claim.Invalid && slices.ContainsFunc(s.Nodes, func(n claim.NodeStatus) bool {
		return n.Phase == claim.Progressing || slices.Contains([]string{"Destroying", "Retaining", "Deleting", reasonNameInUse, reasonRunActive, reasonRunReplaced}, n.Reason)
	})
	unwatched := p.Claim.Condition("Responsive").Text("status") == "False"
	ttl := ttlSettled
	switch {
	case moving && unwatched:
		ttl = ttlUnwatched
	case moving || unwatched:
		ttl = ttlMoving
	case s.Phase != claim.Ready:
		ttl = ttlStuck
	}
	if !p.wake.IsZero() {
		ttl = min(ttl, max(time.Second, p.wake.Sub(p.Now).Truncate(time.Second)))
	}
	return ttl
}
