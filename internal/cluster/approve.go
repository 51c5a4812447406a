package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cluster/planview"
)

// A Change is one that awaits approval.
type Change struct {
	Node  string `json:"node"`
	Token string `json:"token"`
	// Summary is the status's account of it.
	Summary string `json:"summary"`
	// Plan is nil if the change has none, or if it cannot be shown. Then Unreadable says why.
	Plan       *planview.Plan `json:"plan,omitempty"`
	Unreadable string         `json:"unreadable,omitempty"`
}

// Approvable reports whether a node has a change that awaits approval.
func (cl *Claim) Approvable(n claim.NodeStatus) bool { return n.Approval != "" }

// Pending returns the change of the named node or, if id is empty, the claim's only one.
func (c *Client) Pending(ctx context.Context, cl *Claim, id string) (*Change, error) {
	n, err := cl.pick(id, "awaits approval", cl.Approvable)
	if err != nil {
		return nil, err
	}
	if !cl.Approvable(n) {
		return nil, fmt.Errorf("%s has nothing to approve: it is %s", n.ID, n.Phase)
	}
	change := &Change{Node: n.ID, Token: redact.Line(n.Approval), Summary: withoutHint(n.Message)}
	if n.Reason == claim.ReasonPlanPending {
		if change.Plan, err = c.plan(ctx, cl, n); err != nil {
			change.Unreadable = redact.Line(err.Error())
		}
	}
	return change, nil
}

// Approve approves that change, unless another has taken its place since it was shown.
func (c *Client) Approve(ctx context.Context, cl *Claim, change *Change) error {
	return c.steer(ctx, cl, claim.AnnotationApprove, func(cl *Claim, tokens []string) ([]string, error) {
		if !cl.current() || cl.Status.Node(change.Node).Approval != change.Token {
			return nil, fmt.Errorf("%s has changed since it was shown, so nothing was approved; look at it again", change.Node)
		}
		tokens = slices.DeleteFunc(tokens, func(t string) bool { return t == change.Token })
		return append(c.unspent(ctx, cl, tokens), change.Token), nil
	})
}

// unspent returns the tokens that still count: those that the status asks for,
// and those that an apply runs under, which only its object's record shows. To
// drop one of these would withdraw the approval, so in doubt all are kept.
func (c *Client) unspent(ctx context.Context, cl *Claim, tokens []string) []string {
	if len(tokens) == 0 {
		return nil
	}
	objects, err := c.list(ctx, terraformKind, cl.Namespace, client.MatchingLabels{claim.LabelClaim: cl.Name})
	if err != nil {
		return tokens
	}
	var live []string
	for _, o := range objects {
		live = append(live, o.Annotation(claim.AnnotationRecord))
	}
	for _, n := range cl.Status.Nodes {
		live = append(live, n.Approval)
	}
	return slices.DeleteFunc(tokens, func(t string) bool {
		return !slices.ContainsFunc(live, func(text string) bool { return strings.Contains(text, t) })
	})
}

// plan reads a pending plan. The token was read first, so the plan is the
// token's or a later one, which that token cannot approve.
func (c *Client) plan(ctx context.Context, cl *Claim, n claim.NodeStatus) (*planview.Plan, error) {
	const limit = 256 << 20
	terraform, err := c.get(ctx, terraformKind, cl.Namespace, n.Object.Name)
	if err != nil {
		return nil, err
	}
	plan, err := tfplan.Pending(terraform, func(name string) (resource.Object, error) {
		secret, err := c.get(ctx, kind{"v1", "Secret"}, cl.Namespace, name)
		return secret, client.IgnoreNotFound(err)
	}, limit)
	if err != nil {
		return nil, err
	}
	secrets, err := c.secretsOf(ctx, cl, secretsNamedIn(terraform["spec"]))
	if err != nil {
		return nil, err
	}
	return planview.Of(plan, &secrets.Set, secrets.inputs[n.ID]), nil
}
