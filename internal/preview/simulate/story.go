package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// A Story is a claim's rollout, told for a person.
type Story struct {
	Namespace   string      `json:"namespace"`
	Name        string      `json:"name"`
	Environment string      `json:"environment"`
	Steps       [][]Line    `json:"steps"`
	Phase       claim.Phase `json:"phase"`
	Message     string      `json:"message"`
}

// A Line is one thing that happened to a node.
type Line struct {
	Action string `json:"action"`
	Node   string `json:"node"`
	Detail string `json:"detail"`
}

// Tell rolls out claims, each on top of its old version if it has one, and returns
// their stories in the same order. What the failing nodes are sent from then on fails.
func Tell(pairs []*Pair, failing []string) ([]Story, error) {
	stories := make([]Story, len(pairs))
	for _, group := range Groups(pairs) {
		t, err := Try(group, failing, nil)
		if err != nil {
			return nil, err
		}
		for _, p := range group {
			stories[slices.Index(pairs, p)] = t.In(p.Namespace).tell(p.After)
		}
	}
	return stories, nil
}

func (t *Trial) tell(c *claimfile.Claim) Story {
	story := Story{Namespace: c.Namespace, Name: c.Name, Environment: c.Graph.Environment, Steps: [][]Line{}}
	whole := t.Before[c.Name]
	before := byID(whole.Nodes)
	for _, step := range t.Steps[c.Name] {
		var lines []Line
		if !step.Partial {
			lines, whole = step.removals(whole), step.Status
		}
		if lines = append(lines, step.tell(before)...); len(lines) > 0 {
			story.Steps = append(story.Steps, lines)
		}
		maps.Copy(before, byID(step.Status.Nodes))
	}
	story.Phase, story.Message = whole.Phase, whole.Message
	return story
}

func (s Step) removals(before claim.Status) []Line {
	var lines []Line
	for _, was := range before.Nodes {
		if was.Phase == claim.Removing && s.Status.Node(was.ID).ID == "" {
			fate := map[string]string{"Destroying": "destroyed", "Retaining": "its state and what it made are retained"}[was.Reason]
			lines = append(lines, Line{"removed", was.ID, cmp.Or(fate, "gone")})
		}
	}
	return lines
}

func (s Step) tell(before map[string]claim.NodeStatus) []Line {
	var lines []Line
	for _, n := range s.Status.Nodes {
		was, detail := before[n.ID], strings.TrimPrefix(n.Message, n.ID+" ")
		sent := s.released(n.ID)
		if sent != "" && n.Reason != claim.ReasonRolledBack {
			if _, stage, ok := strings.Cut(n.Message, " at "); ok && n.Phase == claim.Progressing {
				sent = strings.SplitN(stage, ": ", 2)[0] + ": " + sent
			}
			lines = append(lines, Line{"release", n.ID, sent})
		}
		// Waiting for one need and then another is no news.
		same := n.Phase == was.Phase && n.Reason == was.Reason && (n.Reason == claim.ReasonBlocked || n.Message == was.Message)
		if action := actions[n.Phase]; action != "" && (!same || sent != "" && n.Phase == claim.Ready) {
			lines = append(lines, Line{action, n.ID, cmp.Or(detail, healthyDetail(n, was))})
		}
	}
	return lines
}

var actions = map[claim.Phase]string{
	claim.Ready: "ready", claim.Waiting: "wait", claim.Held: "hold", claim.AwaitingApproval: "approve",
	claim.Degraded: "degraded", claim.Failed: "fail", claim.Removing: "retire",
}

func healthyDetail(n, was claim.NodeStatus) string {
	switch {
	case was.Phase == claim.Held && was.Revision == n.Revision:
		return "unchanged"
	case n.Object.Kind == terraformKind:
		return "applied"
	case n.Object.Kind == "Job":
		return "completed"
	}
	return "healthy"
}

// released names what a step created or changed for a node, leaving out the
// names of supporting objects.
func (s Step) released(node string) string {
	var main, support []string
	for _, e := range s.Events {
		if e.Node() != node || !e.Substantial() || e.Action != Created && e.Action != Changed {
			continue
		}
		if r := e.Object.Ref(); controllers[r.Kind] != nil {
			main = append(main, r.String())
		} else {
			support = append(support, r.Kind)
		}
	}
	return strings.Join(slices.Concat(slices.Compact(main), slices.Compact(support)), ", ")
}
