package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/purlin-dev/purlin/composer/claim"
)

// runFailures are the reasons of a run that failed. Any other failure is a
// refusal, which the same claim would meet again.
var runFailures = []string{
	"ApplyFailed", "PlanFailed", "InitFailed", "RunFailed", "SourceMissing", "OutputMissing",
	"Drifted", claim.ReasonStateLocked, "Retrying", "DeadlineExceeded",
}

// Retryable reports whether a retry would make a node run again.
func (cl *Claim) Retryable(n claim.NodeStatus) bool {
	if owner, _ := cl.owner(n.ID); owner != "" || n.Phase != claim.Failed && n.Phase != claim.Degraded {
		return false
	}
	runs := kindOf(n.Object) == terraformKind || kindOf(n.Object) == fluxKind
	return n.Reason == "JobFailed" || n.Reason == claim.ReasonRolledBack || runs && slices.Contains(runFailures, n.Reason)
}

// Retry tries the named node again or, if id is empty, the only one that has failed. It returns that node, as it was,
// and whether it first had to end a run whose runner was lost.
func (c *Client) Retry(ctx context.Context, cl *Claim, id string, now time.Time) (n claim.NodeStatus, lost bool, err error) {
	err = c.steer(ctx, cl, claim.AnnotationRetry, func(cl *Claim, entries []string) ([]string, error) {
		if n, err = cl.pick(id, "has a failure that a retry could fix", cl.Retryable); err != nil {
			return nil, err
		}
		if run := c.lostRun(ctx, cl, n); run != nil {
			if err := c.endRun(ctx, run); err != nil {
				return nil, fmt.Errorf("cannot end the run of %s, whose runner is gone: %w; restart tofu-controller, or ask the platform team", n.ID, err)
			}
			lost = true
		}
		// A plan that waits is no failure, so it is made afresh only if its node is named.
		if !lost && !cl.Retryable(n) && n.Reason != claim.ReasonPlanPending {
			return nil, fmt.Errorf("a retry would do nothing: %s", cl.whyNoRetry(n))
		}
		token := now.UTC().Format(time.RFC3339Nano)
		if !lost && n.Reason == claim.ReasonStateLocked {
			lock, err := c.staleLock(ctx, cl, n)
			if err != nil {
				return nil, err
			}
			token += claim.RetryUnlocks + lock
		}
		// The other nodes keep their tokens: to a rolled-back one, losing it is a retry.
		return append(cl.others(entries, n.ID), n.ID+"="+token), nil
	})
	return n, lost, err
}

func (cl *Claim) whyNoRetry(n claim.NodeStatus) string {
	owner, theirs := cl.owner(n.ID)
	switch {
	case owner != "":
		return fmt.Sprintf("%s is %s of the claim %s; retry it there", n.ID, theirs, owner)
	case n.Phase == claim.Ready:
		return n.ID + " is ready"
	case (n.Object.Kind == "Deployment" || n.Object.Kind == "StatefulSet") && (n.Reason == "DeadlineExceeded" || n.Phase == claim.Degraded):
		return n.Message + "; Kubernetes keeps trying its pods"
	}
	return n.Message
}

// AwaitChange reports whether a node's status changes before the time is up. An
// annotation raises no generation, so this is the only sign that it was seen.
func (c *Client) AwaitChange(ctx context.Context, cl *Claim, was claim.NodeStatus, limit time.Duration) bool {
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, limit, true, func(ctx context.Context) (bool, error) {
		fresh, err := c.Claim(ctx, cl.Namespace, cl.Name)
		if err != nil {
			return false, err
		}
		n := fresh.Status.Node(was.ID)
		return n.Phase != was.Phase || n.Reason != was.Reason || n.Revision != was.Revision || n.Approval != was.Approval, nil
	}) == nil
}
