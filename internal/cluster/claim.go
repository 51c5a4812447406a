package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Claim is an AppWithInfra as it was read.
type Claim struct {
	Name, Namespace string
	Status          claim.Status

	object resource.Object
	// tornDown says that the claim was deleted, and that Status was put together from what is left of it.
	tornDown bool
	// gone says that nothing is left.
	gone bool
}

// Gone returns the claim as it is once its teardown has ended.
func (cl *Claim) Gone() *Claim {
	return &Claim{Name: cl.Name, Namespace: cl.Namespace, tornDown: true, gone: true}
}

func (cl *Claim) deleted() bool { return cl.tornDown || cl.object.Terminating() }

// ErrNoClaim is in the chain of the error for a claim that does not exist.
var ErrNoClaim = errors.New("there is no claim")

var errNotInstalled = errors.New("this cluster has no " + claim.Kind + " kind; purlin check says what is missing")

// Claim reads one claim.
func (c *Client) Claim(ctx context.Context, namespace, name string) (*Claim, error) {
	o, err := c.get(ctx, claimKind, namespace, name)
	switch {
	case meta.IsNoMatchError(err):
		return nil, errNotInstalled
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%w %q in the namespace %s; purlin status -A lists them all", ErrNoClaim, name, namespace)
	case err != nil:
		return nil, fmt.Errorf("cannot read the claim %s: %w", name, err)
	}
	return newClaim(o), nil
}

// CurrentClaim reads one claim, and gives a status that lags a few seconds to
// catch up. Crossplane raises the generation whenever it composes a new object.
func (c *Client) CurrentClaim(ctx context.Context, namespace, name string) (*Claim, error) {
	const tries, pause = 20, 250 * time.Millisecond
	for try := 1; ; try++ {
		cl, err := c.Claim(ctx, namespace, name)
		if err != nil || cl.current() || cl.object.Terminating() || try == tries {
			return cl, err
		}
		time.Sleep(pause)
	}
}

// Claims reads those of a namespace, or of all if it is empty.
func (c *Client) Claims(ctx context.Context, namespace string) ([]*Claim, error) {
	objects, err := c.list(ctx, claimKind, namespace)
	switch {
	case meta.IsNoMatchError(err):
		return nil, errNotInstalled
	case err != nil:
		return nil, fmt.Errorf("cannot list claims: %w", err)
	}
	claims := make([]*Claim, len(objects))
	for i, o := range objects {
		claims[i] = newClaim(o)
	}
	return claims, nil
}

// newClaim makes the status printable: its messages quote the claim, and controllers.
func newClaim(o resource.Object) *Claim {
	s := claim.StatusOf(o)
	s.Message, s.CatalogVersion = redact.Line(s.Message), redact.Line(s.CatalogVersion)
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.ID, n.Reason, n.Message = redact.Line(n.ID), redact.Line(n.Reason), redact.Line(n.Message)
	}
	return &Claim{Name: o.Ref().Name, Namespace: namespaceOf(o), Status: s, object: o}
}

// current reports whether the status is about the spec as it is now.
func (cl *Claim) current() bool {
	return cl.Status.Phase != "" && cl.Status.ObservedGeneration == cl.object.Generation()
}

// steerable refuses a claim whose status is no ground for a decision.
func (cl *Claim) steerable() error {
	switch {
	case cl.object.Terminating():
		return fmt.Errorf("%s is being deleted", cl.Name)
	case !cl.current():
		return fmt.Errorf("the status of %s is not yet about its latest change; try again in a moment", cl.Name)
	case cl.Status.Phase == claim.Invalid:
		return fmt.Errorf("%s is invalid, so %s", cl.Name, cl.Status.Message)
	}
	return nil
}

func (cl *Claim) node(id string) (claim.NodeStatus, error) {
	if n := cl.Status.Node(id); n.ID != "" {
		return n, nil
	}
	ids := cl.NodeIDs(func(claim.NodeStatus) bool { return true })
	if i := slices.IndexFunc(ids, func(known string) bool { return strings.HasSuffix(known, "."+id) }); i >= 0 {
		return claim.NodeStatus{}, fmt.Errorf("%s has no node %q; did you mean %q?", cl.Name, id, ids[i])
	}
	return claim.NodeStatus{}, fmt.Errorf("%s has no node %q; it has %s", cl.Name, id, strings.Join(ids, ", "))
}

// pick returns the named node or, if id is empty, the only one that fits.
// what completes "no node of shop ...".
func (cl *Claim) pick(id, what string, fits func(claim.NodeStatus) bool) (claim.NodeStatus, error) {
	if err := cl.steerable(); err != nil {
		return claim.NodeStatus{}, err
	}
	if id != "" {
		return cl.node(id)
	}
	switch ids := cl.NodeIDs(fits); len(ids) {
	case 0:
		return claim.NodeStatus{}, fmt.Errorf("no node of %s %s; the claim is %s", cl.Name, what, cl.Status.Phase)
	case 1:
		return cl.node(ids[0])
	default:
		return claim.NodeStatus{}, fmt.Errorf("more than one node of %s %s; name one of %s", cl.Name, what, strings.Join(ids, ", "))
	}
}

// NodeIDs returns the ids of the nodes that fit, in release order.
func (cl *Claim) NodeIDs(fits func(claim.NodeStatus) bool) []string {
	var ids []string
	for _, n := range cl.Status.Nodes {
		if fits(n) {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// dependants returns the nodes that need one, directly or not.
func (cl *Claim) dependants(id string) []claim.NodeStatus {
	var found []claim.NodeStatus
	reached := map[string]bool{id: true}
	for _, n := range cl.Status.Nodes {
		if slices.ContainsFunc(n.Needs, func(need string) bool { return reached[need] }) {
			reached[n.ID], found = true, append(found, n)
		}
	}
	return found
}

// owner returns the claim that owns a node, if this one only refers to it.
func (cl *Claim) owner(id string) (name, node string) {
	key, _ := strings.CutPrefix(id, "infra.")
	ref := cl.object.Map("spec", "infra", key, "ref")
	if key == id || ref == nil {
		return "", ""
	}
	return redact.Line(ref.Text("claim")), "infra." + redact.Line(ref.Text("key"))
}
