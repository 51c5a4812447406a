package engine

import (
	"maps"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// An entry may have a second node, for the objects beside its module. To its
// dependants, to other claims and to an approver, the two are still one entry.

// joinOutputs gives an entry the outputs of its companions, once both have been read.
func (v *view) joinOutputs(n *node) {
	if !n.IsCompanions() || len(n.Current.Values) == 0 {
		return
	}
	entry := v.byID[graph.EntryOf(n.ID)]
	if entry.Current.Values == nil {
		entry.Current.Values = map[string]driver.Value{}
	}
	maps.Copy(entry.Current.Values, n.Current.Values)
	entry.deriveOutputs()
}

// joinShared keeps other claims waiting for an entry's companions too.
func (v *view) joinShared(n *node) {
	if n.IsCompanions() {
		if s := v.byID[graph.EntryOf(n.ID)].status.Shared; s != nil {
			s.Open = s.Open && n.open
		}
	}
}

// awaitEntry holds the removal of companions whose entry stays. That is a change to the
// entry, so it follows the module's release, a suspension and an approval.
func (r *reconciler) awaitEntry(id string, main *driver.Object) *stop {
	stableID := graph.EntryOf(main.Record.Node)
	if stableID == main.Record.Node || r.going(main) || !main.Record.Anchors() {
		return nil
	}
	entry := r.byStableID[stableID]
	switch {
	case r.renamed[stableID] != "":
		return &stop{Finding: driver.Waiting(claim.ReasonStillNeeded, "stays while "+stableID+" does")}
	case entry == nil || entry.Protection == nil:
		return nil
	case retained(main):
		return &stop{Finding: driver.Waiting(claim.ReasonRetained,
			"is no longer part of its type, but removing its "+main.Ref.String()+" would delete data; undo the change, or delete its objects by hand")}
	case !entry.open:
		return &stop{Finding: driver.Waiting(claim.ReasonStillNeeded, "stays until "+entry.ID+" has been released")}
	case entry.Protection.Suspend:
		return &stop{Finding: driver.Waiting(reasonSuspended, "is suspended, and is to be removed; turn suspend off to let that through")}
	case !entry.Protection.Manual && (!main.Record.OwnsData() || !main.Record.Protection.Delete):
		return nil
	}
	token := digest.Of(tokenDigits, "remove", r.req.Claim.UID(), main.Live.UID(), main.Record.Revision)
	if r.approves(token) {
		return nil
	}
	named := &driver.Node{Node: &graph.Node{ID: id}}
	return &stop{token: token, Finding: driver.Finding{
		Action: driver.NeedsApproval, Reason: "ChangePending",
		Message: "is no longer part of its type, and awaits approval to delete " + main.Ref.String() + " and its siblings; " + driver.Command(r.view, "approve", named),
	}}
}
