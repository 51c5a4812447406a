package engine

import (
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// A node with outputs and no objects may stand for something that holds data, such as a
// database that the platform runs. To give it objects of its own turns its dependants to
// new ones that hold nothing, so a person decides. Only the status can remember such a node.

// rememberExternal keeps that in the status of a node which is not released.
func (n *node) rememberExternal() {
	if n.status.Revision == "" && n.Prior.Revision == driver.External {
		n.status.Revision = driver.External
	}
}

// awaitFirstObjects stops such a change until it is approved, and reports whether this is one.
func (r *reconciler) awaitFirstObjects(n *node, c *candidate) (s *stop, first bool) {
	if n.Prior.Revision != driver.External || len(c.Added) == 0 || n.Protection == nil {
		return nil, false
	}
	token := digest.Of(tokenDigits, "first", r.req.Claim.UID(), n.StableID, c.Step.Revision)
	if r.approves(token) {
		return nil, true
	}
	c.Approval = "had only outputs, and awaits approval to make a new " + n.Protection.Type + " for its dependants, with none of the data that they use now"
	return &stop{
		Finding: driver.Finding{Action: driver.NeedsApproval, Reason: "ChangePending", Message: c.Approval + "; " + driver.Command(r.view, "approve", &n.Node)},
		token:   token,
	}, true
}
