package cluster

import (
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
)

// What is quoted of a log or an error.
const (
	mostLines   = 10
	longestLine = 400
)

// examine looks behind a node's status, at the thing that failed.
func (c *Client) examine(ctx context.Context, cl *Claim, n claim.NodeStatus) Advice {
	switch owner, _ := cl.owner(n.ID); {
	case owner != "" || n.Object.Name == "" && n.Reason != "NotAccepted":
		return Advice{}
	case n.Reason == "NotAccepted":
		return Advice{Cause: c.quote(ctx, cl, nil, "", c.lastWarning(ctx, cl.Namespace, cl.object.UID()).Message, head)}
	case kindOf(n.Object) == terraformKind:
		return c.examineTerraform(ctx, cl, n)
	case kindOf(n.Object) == fluxKind:
		return Advice{Next: []Step{cl.step("see what Flux says", "kubectl", "describe", "kustomization", n.Object.Name)}}
	}
	labels := client.MatchingLabels{claim.LabelClaim: cl.Name, claim.LabelNode: n.ID}
	if n.Object.Kind == "Job" {
		labels = client.MatchingLabels{"batch.kubernetes.io/job-name": n.Object.Name}
	}
	var pods corev1.PodList
	if err := c.api.List(ctx, &pods, client.InNamespace(cl.Namespace), labels); err != nil {
		return unreadable("its pods", err)
	}
	return c.examinePods(ctx, cl, pods.Items)
}

func unreadable(what string, err error) Advice {
	if apierrors.IsForbidden(err) {
		return Advice{Cause: []string{"(you may not read " + what + ")"}}
	}
	return Advice{Cause: []string{"(cannot read " + what + ": " + redact.Line(err.Error()) + ")"}}
}

func (c *Client) examineTerraform(ctx context.Context, cl *Claim, n claim.NodeStatus) Advice {
	o, err := c.get(ctx, terraformKind, cl.Namespace, n.Object.Name)
	switch {
	case apierrors.IsNotFound(err):
		return Advice{}
	case err != nil:
		return unreadable("its Terraform object", err)
	}
	if n.Reason == claim.ReasonDestroyFailed {
		return c.examineDestroy(ctx, cl, o)
	}
	if text := terraformError(o, n); text != "" {
		return Advice{Cause: c.quote(ctx, cl, secretsNamedIn(o["spec"]), "", text, diagnostic)}
	}
	// tofu-controller says nothing of a runner that is lost, or that cannot start.
	if c.lostRun(ctx, cl, n) != nil {
		lost := Advice{Cause: []string{"the pod " + redact.Line(runnerName(n.Object.Name)) + " was lost in mid-run, and tofu-controller still waits for it"}}
		if !cl.Retryable(n) {
			lost.Next = []Step{cl.step("end that run", "purlin", "retry", cl.Name, n.ID)}
		}
		return lost
	}
	var runner corev1.Pod
	if c.api.Get(ctx, client.ObjectKey{Namespace: cl.Namespace, Name: runnerName(n.Object.Name)}, &runner) != nil {
		return Advice{}
	}
	return c.examinePods(ctx, cl, []corev1.Pod{runner})
}

// terraformError returns Terraform's own words. The Apply condition outlives its
// run, so it counts only for this generation, or for the approval that it used up.
// A report of drift is left out: it is a plan, with values that nothing has marked.
func terraformError(o resource.Object, n claim.NodeStatus) string {
	failed := func(c resource.Object) bool {
		return c.Text("status") == "False" && c.Text("reason") != "DriftDetected" && errorLine.MatchString(c.Text("message"))
	}
	ready, apply := o.Condition("Ready"), o.Condition("Apply")
	switch {
	case failed(ready) && ready.Int("observedGeneration") == o.Generation():
		return ready.Text("message")
	case failed(apply) && (n.Reason == "ApplyFailed" || n.Reason == claim.ReasonPlanPending):
		return apply.Text("message")
	}
	return ""
}

var errorLine = regexp.MustCompile(`(?m)^(│ )?Error: `)

// quote returns some lines of untrusted text, after a title, without the values
// of the claim's Secrets and the named ones. Whoever may not read those gets no text.
func (c *Client) quote(ctx context.Context, cl *Claim, named []string, title, text string, cut func([]string) []string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	secrets, err := c.secretsOf(ctx, cl, named)
	if err != nil {
		return []string{"(details are hidden: they may hold secrets, and you cannot read those to mask them)"}
	}
	var lines []string
	for line := range strings.Lines(secrets.Clean(text)) {
		line = secrets.Withhold(strings.TrimRight(strings.TrimPrefix(line, "│ "), " \n"))
		if runes := []rune(line); len(runes) > longestLine {
			line = string(runes[:longestLine]) + "..."
		}
		if strings.Trim(line, " │╷╵") != "" {
			lines = append(lines, line)
		}
	}
	lines = cut(lines)
	if title == "" {
		return lines
	}
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return slices.Insert(lines, 0, title)
}

func head(lines []string) []string {
	if len(lines) > mostLines {
		return append(lines[:mostLines], "...")
	}
	return lines
}

func tail(lines []string) []string { return lines[max(0, len(lines)-mostLines):] }

// valueLine matches where a diagnostic shows what an expression's terms came to.
// One that was computed from a secret is found by no search.
var valueLine = regexp.MustCompile(`^ +[│├]`)

// diagnostic starts at Terraform's first error.
func diagnostic(lines []string) []string {
	lines = slices.DeleteFunc(lines, valueLine.MatchString)
	return head(lines[max(0, slices.IndexFunc(lines, errorLine.MatchString)):])
}

// lastWarning returns the latest warning about an object, if events can be read.
func (c *Client) lastWarning(ctx context.Context, namespace, uid string) corev1.Event {
	var events corev1.EventList
	err := c.api.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"involvedObject.uid": uid, "type": corev1.EventTypeWarning})
	if err != nil || len(events.Items) == 0 {
		return corev1.Event{}
	}
	return slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
}
