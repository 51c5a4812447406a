package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
)

// The phases that only a Report has.
const (
	// Deleting is a claim that was deleted, and still has objects.
	Deleting claim.Phase = "Deleting"
	// Deleted is one whose teardown has ended.
	Deleted claim.Phase = "Deleted"
)

// A Report is a claim's status, for a person or a script to act on.
type Report struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Phase is about the claim as it is now: Progressing while the status is about an earlier generation.
	Phase   claim.Phase `json:"phase"`
	Message string      `json:"message"`
	// CatalogVersion is empty for a catalog that has none.
	CatalogVersion string `json:"catalogVersion,omitempty"`
	// Warnings says what should change in the claim, though it stops nothing.
	Warnings []string `json:"warnings,omitempty"`
	// Advice is about the claim as a whole.
	Advice
	Outputs map[string]map[string]json.RawMessage `json:"outputs,omitempty"`
	Nodes   []Node                                `json:"nodes"`
}

// A Node is a node's status, with advice if it is in the way.
type Node struct {
	claim.NodeStatus
	InTheWay bool `json:"inTheWay,omitempty"`
	Advice
}

// Advice is what a status has no room for.
type Advice struct {
	// Cause holds lines from the object, the pod or the log that failed.
	Cause []string `json:"cause,omitempty"`
	Next  []Step   `json:"next,omitempty"`
}

// A Step is a command to run next.
type Step struct {
	Why string `json:"why"`
	// Command is a program, purlin or kubectl, and its arguments.
	Command []string `json:"command"`
}

func (cl *Claim) step(why string, command ...string) Step {
	for i, arg := range command {
		command[i] = redact.Line(arg)
	}
	return Step{Why: why, Command: append(command, "-n", cl.Namespace)}
}

// Report returns what the claim itself says.
func (cl *Claim) Report() *Report {
	s := cl.Status
	r := &Report{Name: cl.Name, Namespace: cl.Namespace, Phase: s.Phase, Message: withoutHint(s.Message), Warnings: s.Warnings, Outputs: s.Outputs, Nodes: []Node{}}
	r.CatalogVersion = s.CatalogVersion
	for _, n := range s.Nodes {
		n.Message = withoutHint(n.Message)
		r.Nodes = append(r.Nodes, Node{NodeStatus: n, InTheWay: inTheWay(n)})
	}
	switch {
	case cl.gone:
		r.Phase, r.Message = Deleted, "its teardown has ended; purlin orphans lists what it retained"
	case cl.tornDown && len(s.Nodes) > 0:
		r.Phase = Deleting
	case cl.deleted():
		r.Phase, r.Message, r.Nodes = Deleting, "its objects are being removed, dependants first", []Node{}
	case s.Phase == "":
		r.Phase, r.Message = claim.Progressing, "Purlin has not seen this claim yet"
	// Crossplane raises the generation whenever it adds an object, so a release under way often lags by one.
	case !cl.current() && s.Phase != claim.Progressing:
		r.Phase, r.Message = claim.Progressing, fmt.Sprintf("Purlin has not seen the latest change yet; before it the claim was %s", s.Phase)
	}
	switch {
	case cl.paused():
		r.Message = "it is paused, so this may be out of date: " + r.Message
	case cl.unsynced():
		r.Message = "Crossplane cannot reconcile it, so this may be out of date: " + r.Message
	}
	return r
}

const pausedAnnotation = "crossplane.io/paused"

func (cl *Claim) paused() bool { return cl.object.Annotation(pausedAnnotation) == "true" }

func (cl *Claim) unsynced() bool { return cl.object.Condition("Synced").Text("status") == "False" }

// inTheWay is false for a node that is well, or that only waits for another.
func inTheWay(n claim.NodeStatus) bool {
	return n.Phase != claim.Ready && !slices.Contains([]string{claim.ReasonBlocked, claim.ReasonClaimInvalid, claim.ReasonStillNeeded}, n.Reason)
}

// hint matches the command that ends a status message. A report has it as a
// Step, where it can be given the flags that pick the cluster.
var hint = regexp.MustCompile(`; [^;]*\brun purlin (approve|retry) \S+ \S+ -n \S+`)

func withoutHint(message string) string { return hint.ReplaceAllString(message, "") }

// Diagnose adds to a claim's report the cause and the next steps for each node
// in the way. What it cannot read costs only that detail.
func (c *Client) Diagnose(ctx context.Context, cl *Claim) *Report {
	// A claim that has just been applied has hundreds of nodes on their way.
	const mostExamined = 10
	r := cl.Report()
	switch {
	case cl.paused():
		r.Next = []Step{cl.step("resume it", "kubectl", "annotate", claim.Plural, cl.Name, pausedAnnotation+"-")}
	case r.Phase == Deleting && len(r.Nodes) == 0:
		r.Next = []Step{cl.step("see what remains", "kubectl", "get", "usages.protection.crossplane.io,terraforms")}
	case cl.deleted():
	case cl.unsynced():
		synced := cl.object.Condition("Synced")
		r.Cause = c.quote(ctx, cl, nil, "", cmp.Or(synced.Text("message"), synced.Text("reason")), head)
		r.Next = []Step{cl.step("check the installation", "purlin", "check")}
	case cl.Status.Phase == "":
		r.Next = []Step{cl.step("check the installation, if it stays so", "purlin", "check")}
	}
	var stuck, moving []*Node
	for i := range r.Nodes {
		n := &r.Nodes[i]
		if !n.InTheWay {
			continue
		}
		if n.Next = cl.remedies(n.NodeStatus); n.Phase == claim.Progressing {
			moving = append(moving, n)
		} else {
			stuck = append(stuck, n)
		}
	}
	examined := slices.Concat(stuck, moving)
	for _, n := range examined[:min(len(examined), mostExamined)] {
		found := c.examine(ctx, cl, n.NodeStatus)
		n.Cause, n.Next = found.Cause, append(found.Next, n.Next...)
	}
	return r
}

// remedies returns the commands of ours that would move a node.
func (cl *Claim) remedies(n claim.NodeStatus) []Step {
	if cl.deleted() {
		return nil
	}
	var steps []Step
	switch owner, _ := cl.owner(n.ID); {
	case owner != "":
		steps = append(steps, cl.step("see the claim that owns it", "purlin", "status", owner))
	case cl.Approvable(n):
		steps = append(steps, cl.step("see the change, and approve it", "purlin", "approve", cl.Name, n.ID))
	case slices.Contains([]string{"RunnerMissing", "CRDMissing", "SourceMissing"}, n.Reason):
		steps = append(steps, cl.step("see what is missing", "purlin", "check"))
	case cl.Retryable(n):
		steps = append(steps, cl.step("try it again", "purlin", "retry", cl.Name, n.ID))
	}
	// To ship past a failed migration is possible, but nothing to suggest.
	held := slices.ContainsFunc(cl.dependants(n.ID), func(d claim.NodeStatus) bool { return d.Phase == claim.Held && d.Reason == claim.ReasonBlocked })
	switch {
	case n.OverriddenUntil != "":
		steps = append(steps, cl.step("end the override", "purlin", "override", cl.Name, n.ID, "--end"))
	case held && !strings.HasPrefix(n.ID, "jobs.") && (n.Phase == claim.Failed || n.Phase == claim.AwaitingApproval):
		steps = append(steps, cl.step("ship what it holds back, without it", "purlin", "override", cl.Name, n.ID, "--for", "2h"))
	}
	return steps
}
