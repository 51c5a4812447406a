package simulator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/source"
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

// Tell rolls out a claim, on top of its old version if there is one. What the
// failing nodes are sent from then on fails.
func Tell(c source.Claim, old *source.Claim, failing []string) (Story, error) {
	cluster := New(c.Namespace)
	if old != nil {
		cluster.Offline(old.Claim, old.Graph)
		if _, err := cluster.Settle(c.Name, true); err != nil {
			return Story{}, err
		}
	}
	healthy := map[string]bool{}
	for _, o := range cluster.List("") {
		healthy[o.Annotation(claim.AnnotationIntent)] = true
	}
	cluster.Fails = func(o resource.Object) bool {
		return slices.Contains(failing, o.Label(claim.LabelNode)) && (o.Terminating() || !healthy[o.Annotation(claim.AnnotationIntent)])
	}

	before := cluster.Status(c.Name)
	cluster.Offline(c.Claim, c.Graph)
	steps, err := cluster.Settle(c.Name, true)
	story := Story{Namespace: c.Namespace, Name: c.Name, Environment: c.Graph.Environment, Steps: [][]Line{}}
	for _, step := range steps {
		if lines := step.tell(before); len(lines) > 0 {
			story.Steps = append(story.Steps, lines)
		}
		before = step.Status
	}
	story.Phase, story.Message = before.Phase, before.Message
	return story, err
}

func (s Step) tell(before claim.Status) []Line {
	var lines []Line
	for _, was := range before.Nodes {
		if s.Status.Node(was.ID).ID == "" && was.Phase == claim.Removing {
			fate := map[string]string{"Destroying": "destroyed", "Retaining": "its state and what it made are retained"}[was.Reason]
			lines = append(lines, Line{"removed", was.ID, cmp.Or(fate, "gone")})
		}
	}
	for _, n := range s.Status.Nodes {
		was, detail := before.Node(n.ID), strings.TrimPrefix(n.Message, n.ID+" ")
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
