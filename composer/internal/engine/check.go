package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// check returns every finding about a change. All checks run, so that all their
// queries are answered together, and none sees what another has found.
func (v *view) check(n *node, c driver.Change) []driver.Finding {
	findings := slices.Concat(v.checkRenamed(n), checkFixed(n, c), n.driver.Check(v, &n.Node, c), v.checkAdded(n, c), v.checkImports(c), v.checkAnchor(n), v.checkExclusive(n))
	for _, o := range c.Step.Objects {
		if check, was := v.kinds.of(o).Check, v.existing[o.Key]; check != nil && was != nil {
			if f := check(v, o, was); f != nil {
				findings = append(findings, *f)
			}
		}
	}
	for _, p := range v.policies {
		findings = append(findings, p.Admit(v, &n.Node, c)...)
	}
	return findings
}

// judge returns what stops a change: a suspension, the gravest finding, or the lack of an approval.
func (r *reconciler) judge(n *node, c *candidate, findings []driver.Finding) *stop {
	if n.Protection != nil && n.Protection.Suspend && !c.Empty() {
		return &stop{Finding: driver.Waiting(reasonSuspended, "is suspended, and has a change to release; turn suspend off to let it through")}
	}
	if findings = r.waive(n, findings); len(findings) > 0 {
		gravest := slices.MaxFunc(findings, func(a, b driver.Finding) int { return cmp.Compare(a.Action, b.Action) })
		if gravest.Waivable {
			return r.awaitWaiver(n, gravest)
		}
		if gravest.Action != driver.NeedsApproval {
			return &stop{Finding: gravest}
		}
		c.reason = gravest
	}
	if lost := lostBy(n, c); len(lost) > 0 {
		return r.awaitLoss(n, c, lost)
	}
	if stopped, imports := r.awaitImport(n, c); imports {
		return stopped
	}
	if stopped, first := r.awaitFirstObjects(n, c); first {
		return stopped
	}
	return r.awaitChange(n, c)
}

func (v *view) checkRenamed(n *node) []driver.Finding {
	old := v.renamed[n.StableID]
	if old == "" {
		return nil
	}
	_, key, _ := strings.Cut(old, ".")
	main := driver.MainOf(v.byNode[old])
	if main.Live.Label(claim.LabelNode) != n.ID {
		return []driver.Finding{driver.Refusal(claim.ReasonRenamed, fmt.Sprintf(
			"is new, and %s, of the same type, was removed; to keep its data add movedFrom: %s, or to replace it put it back and remove it in a later change", old, key))}
	}
	remedy := "add movedFrom: " + key
	if old == n.ID {
		remedy = "remove movedFrom"
	}
	return []driver.Finding{driver.Refusal(claim.ReasonRenamed, fmt.Sprintf(
		"would lose its %s; to keep that %s, or to replace it first remove the entry in a change of its own", main.Ref, remedy))}
}

// checkFixed refuses a change to a fixed setting, or asks that it be approved.
func checkFixed(n *node, c driver.Change) []driver.Finding {
	changed := c.Settings
	// Another type changes much else, and is the cause to name.
	if i := slices.IndexFunc(changed, func(s change.Setting) bool { return s.Name == graph.FixedType }); i >= 0 {
		changed = changed[i : i+1]
	}
	var findings []driver.Finding
	for _, s := range changed {
		f := n.Fixed[s.Name]
		if f.Planned {
			continue
		}
		if s.Name == graph.FixedImport {
			f.Why = "it would give up what it has"
		}
		name := cmp.Or(f.Name, s.Name)
		if !f.Approvable && !slices.Contains(c.Step.Provisional, s.Name) {
			findings = append(findings, driver.Refusal(claim.ReasonChangeRefused, fmt.Sprintf("cannot change its %s from %s to %s: %s; undo the change, or %s",
				name, brief(s.From), brief(s.To), f.Why, cmp.Or(c.Step.Replacement, "add a new entry beside this one"))))
			continue
		}
		findings = append(findings, driver.ApprovalSince("its "+name+" changed"))
	}
	return findings
}

func brief(jsonText string) string {
	return fmt.Sprintf("%.60q", ref.AsText(ref.Value(jsonText)))
}

// checkAdded checks that each new object can be made, and that its name is free.
// Crossplane would adopt an object of that name, overwrite it and later delete it.
func (v *view) checkAdded(n *node, c driver.Change) []driver.Finding {
	var findings []driver.Finding
	for _, r := range c.Added {
		if holder := v.Existing(r); holder != nil {
			findings = append(findings, v.awaitName(n, holder))
			continue
		}
		if slices.Contains(c.Step.Imports, r) {
			if live, _ := v.Get(r); !live.Terminating() {
				continue
			}
		}
		missing := driver.CheckInstalled(v, r)
		if findings = append(findings, missing...); missing == nil {
			findings = slices.Concat(findings, v.checkPredecessor(n, r), driver.CheckName(v, r, v.owns))
		}
	}
	// What an earlier claim left of a stage stays for that claim's Main object, which is the one to explain.
	if len(findings) > 0 && c.Step.Stage > 0 && c.Step.Wanted != nil {
		if main := driver.MainOf(c.Step.Wanted.Objects); main != nil && v.Existing(main.Ref) == nil && driver.Serves(v, main.Ref) {
			return append(v.checkPredecessor(n, main.Ref), findings...)
		}
	}
	return findings
}

// checkPredecessor finds an object of that name which cannot finish going,
// be it this claim's or that of an earlier one with the same name.
func (v *view) checkPredecessor(n *node, r claim.ObjectRef) []driver.Finding {
	live, _ := v.Get(r)
	if !live.Terminating() || live.Label(claim.LabelClaim) != v.name {
		return nil
	}
	old, _ := v.read(live)
	if why := v.destroyFailure(n.ID, old); why != "" {
		return []driver.Finding{driver.Waiting(claim.ReasonDestroyFailed, why)}
	}
	return nil
}

// awaitName stops a node that wants the name of another node's object. That
// never goes if it is used by the node, or by one that waits for the node.
func (v *view) awaitName(n *node, holder *driver.Object) driver.Finding {
	from, waiting := holder.Record.Node, map[string]bool{}
	for _, other := range v.nodes {
		waiting[other.ID] = other == n || slices.ContainsFunc(other.Needs, func(id string) bool { return waiting[id] })
		if waiting[other.ID] && slices.ContainsFunc(other.Existing, func(o *driver.Object) bool { return o.Record.DependsOn(from) }) {
			return driver.Refusal("NameTaken", fmt.Sprintf(
				"cannot make %s, which is part of %s, while %s uses that; first remove %[2]s in a change of its own", holder.Ref, from, other.ID))
		}
	}
	return driver.NameInUse(fmt.Sprintf("waits for %s, which is still part of %s, to be removed", holder.Ref, from))
}
