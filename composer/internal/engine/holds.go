package engine

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// An object that someone deletes takes its record with it. So the status lists
// those that cannot be made again as they were, and a person decides about one that goes.

// recallHolds stands in for the status of a restored claim, with the list of its objects that came with it.
func (v *view) recallHolds() {
	if !v.restored() {
		return
	}
	for _, item := range v.req.Claim.List("spec", "crossplane", "resourceRefs") {
		r := claim.ObjectRef{APIVersion: item.Text("apiVersion"), Kind: item.Text("kind"), Name: item.Text("name")}
		if k := v.kinds[groupKindOf(r)]; k == nil || k.Irreplaceable == nil {
			continue
		}
		for _, n := range v.nodes {
			wanted := slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Ref == r && o.Naming == "" })
			if wanted && n.Protection != nil && !slices.Contains(n.Prior.Holds, r) {
				n.Prior.Holds = append(slices.Clip(n.Prior.Holds), r)
			}
		}
	}
}

// lostBy returns the objects that a change would make again without their data.
func lostBy(n *node, c *candidate) []claim.ObjectRef {
	return slices.DeleteFunc(slices.Clone(n.Prior.Holds), func(r claim.ObjectRef) bool { return !slices.Contains(c.Added, r) })
}

// awaitLoss stops such a change until it is approved, or until the objects are back.
func (r *reconciler) awaitLoss(n *node, c *candidate, lost []claim.ObjectRef) *stop {
	names := make([]string, len(lost))
	for i, o := range lost {
		names[i] = o.String()
	}
	token := digest.Of(tokenDigits, append(names, "lost", r.req.Claim.UID(), n.Prior.Passed, c.Step.Revision)...)
	if r.approves(token) {
		return nil
	}
	c.Approval = "has lost its " + few(names) + ", and awaits approval to start afresh" + whichDeletes(c.Destroyed)
	return &stop{
		Finding: driver.Finding{Action: driver.NeedsApproval, Reason: "DataLost", Message: c.Approval + "; restore it, or " + driver.Command(r.view, "approve", &n.Node)},
		token:   token,
	}
}

// holds returns a node's irreplaceable objects: those that exist, and those that it has lost and still wants.
func (v *view) holds(n *node) []claim.ObjectRef {
	if n.Protection == nil {
		return nil
	}
	var held []claim.ObjectRef
	for _, wanted := range n.Objects {
		if v.irreplaceable(n, wanted) {
			held = append(held, wanted.Ref)
		}
	}
	return held
}

func (v *view) irreplaceable(n *node, wanted graph.Object) bool {
	o := v.Existing(wanted.Ref)
	if o == nil {
		remade := n.change.Released && slices.Contains(n.change.Added, wanted.Ref)
		return !remade && slices.Contains(n.Prior.Holds, wanted.Ref)
	}
	rule := v.kinds.of(o).Irreplaceable
	return rule != nil && rule(o)
}
