package engine

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// A step may name objects that exist and are not the claim's, to take them over. Each must be
// nobody's and have been handed over, and then a person approves the taking of those very objects.

// checkImports finds what keeps a step from taking over its objects.
func (v *view) checkImports(c driver.Change) []driver.Finding {
	var findings []driver.Finding
	for _, r := range c.Step.Imports {
		if v.Existing(r) != nil {
			continue
		}
		live, answered := v.Get(r)
		if !answered {
			findings = append(findings, driver.Unanswered()...)
		}
		if live == nil || v.owns(live) {
			continue
		}
		findings = append(findings, driver.CheckHandedOver(v, live)...)
		was := driver.Imported(r, v.name, c.Node)
		was.Live = live
		for _, o := range c.Step.Objects {
			if check := v.kinds.of(o).Check; o.Ref == r && check != nil {
				if f := check(v, o, was); f != nil {
					findings = append(findings, *f)
				}
			}
		}
	}
	return findings
}

// awaitImport stops a step until its imports are approved, and reports whether it has any left to make.
// The approval names each by its UID, and goes into the record, so that it lasts for all the steps of this revision.
func (r *reconciler) awaitImport(n *node, c *candidate) (s *stop, imports bool) {
	var uids, strangers, missing []string
	for _, ref := range c.Step.Imports {
		if r.Existing(ref) != nil {
			continue
		}
		switch live, _ := r.Get(ref); {
		case live == nil && n.OwnsData() && slices.Contains(c.Added, ref):
			missing = append(missing, ref.String())
		case live != nil && !r.owns(live):
			uids, strangers = append(uids, live.UID()), append(strangers, ref.String())
		}
	}
	if len(strangers)+len(missing) == 0 {
		return nil, false
	}
	head := n.Head()
	begun := head.Revision == c.Step.Revision && len(missing) == 0 && !slices.ContainsFunc(uids, func(uid string) bool { return !slices.Contains(head.Imports, uid) })
	token := digest.Of(tokenDigits, append([]string{"import", r.req.Claim.UID(), n.StableID, c.Step.Revision}, uids...)...)
	if begun || r.approves(token) {
		c.imports = uids
		return nil, true
	}
	if c.Approval = "awaits approval to take over " + few(strangers) + c.Step.ImportEffect; len(missing) > 0 {
		c.Approval = fmt.Sprintf("finds no %s to take over, and awaits approval to make it, empty", few(missing))
	}
	return &stop{
		Finding: driver.Finding{Action: driver.NeedsApproval, Reason: claim.ReasonImportPending, Message: c.Approval + "; " + driver.Command(r.view, "approve", &n.Node)},
		token:   token,
	}, true
}
