package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

const reasonNameInUse = "NameInUse"

// guard stops a release that would lose or leak data, or take what is not ours.
// Every check runs, so that all their queries are answered together.
func (p *pass) guard(n *node, t *target) *stop {
	changes := slices.ContainsFunc(t.objects, func(o *object) bool {
		was := p.existing[o.key]
		return was == nil || was.intent != o.intent || was.record.Node != n.Origin
	})
	if !changes {
		return p.guardUnchanged(n, t)
	}
	return cmp.Or(
		p.suspended(n),
		p.looksRenamed(n),
		p.fixedSettings(n, t),
		p.available(n, t),
		p.existingState(n, t),
		p.soleManager(n, t),
		p.reflection(n),
		p.keepsPeers(n, t),
		p.exclusive(n, t),
		p.anchored(n),
		p.approvedChange(n, t),
	)
}

// guardUnchanged covers what can change while the objects do not.
func (p *pass) guardUnchanged(n *node, t *target) *stop {
	return cmp.Or(p.fixedSettings(n, t), p.soleManager(n, t), p.exclusive(n, t), p.anchored(n))
}

func (p *pass) suspended(n *node) *stop {
	if n.Data == nil || !n.Data.Suspend {
		return nil
	}
	return &stop{reason: "Suspended", message: "is suspended, and has a change to release; turn suspend off to let it through"}
}

func (p *pass) looksRenamed(n *node) *stop {
	old := p.renamed[n.Origin]
	if old == "" {
		return nil
	}
	if main := mainOf(p.have[old]); main.live.Label(claim.LabelNode) == n.ID {
		remedy := "add movedFrom: " + strings.TrimPrefix(old, "infra.")
		if old == n.ID {
			remedy = "remove movedFrom"
		}
		return refuse(claim.ReasonRenamed, fmt.Sprintf("would lose its %s; to keep that %s, or to replace it first remove the entry in a change of its own", main.ref, remedy))
	}
	return refuse(claim.ReasonRenamed, fmt.Sprintf(
		"is new, and %s, of the same type, was removed; to keep its data add movedFrom: %s, or to replace it put it back and remove it in a later change",
		old, strings.TrimPrefix(old, "infra.")))
}

// fixedSettings refuses a change to a fixed setting, or asks that it be approved.
func (p *pass) fixedSettings(n *node, t *target) *stop {
	was := mainOf(n.have)
	if t.want == nil || was == nil || was.record.Data == nil {
		return nil
	}
	// A first apply that failed made no outputs. Its settings must be mendable.
	neverApplied := n.Data != nil && n.Data.State != nil && len(n.Outputs) > 0 && len(n.values) == 0
	var changed []string
	for name, now := range t.want.fixed {
		if before, ok := was.record.Data.Fixed[name]; ok && before != now {
			changed = append(changed, name)
		}
	}
	// Another type changes much else, and is the cause to name.
	slices.Sort(changed)
	if slices.Contains(changed, "type") {
		changed = []string{"type"}
	}
	for _, name := range changed {
		f := n.Fixed[name]
		if !f.Approvable && (!neverApplied || name == "type" || name == "state") {
			other := "add a new entry beside this one"
			if n.ID == graph.Offloading {
				other = "first remove the offloading"
			}
			return refuse(claim.ReasonChangeRefused, fmt.Sprintf("cannot change its %s from %s to %s: %s; undo the change, or %s",
				name, brief(was.record.Data.Fixed[name]), brief(t.want.fixed[name]), f.Why, other))
		}
		t.caution = cmp.Or(t.caution, "its "+name+" changed")
	}
	return nil
}

func brief(jsonText string) string {
	return fmt.Sprintf("%.60q", ref.AsText(ref.Value(jsonText)))
}

// available checks that each new object can be made, and that its name is free.
// Crossplane would adopt an object of that name, overwrite it and later delete it.
func (p *pass) available(n *node, t *target) *stop {
	var stops []*stop
	for _, o := range t.objects {
		if was := p.existing[o.key]; was != nil {
			if was.record.Node != n.Origin {
				stops = append(stops, p.awaitName(n, was))
			}
			continue
		}
		if old := p.leaving[o.key]; old != nil && health.Is(health.Terraform, o.ref) {
			if why := p.destroyFailure(n.ID, old); why != "" {
				stops = append(stops, &stop{reason: claim.ReasonDestroyFailed, message: why})
			}
		}
		switch yes, answered := p.installed(o.ref); {
		case !answered:
			stops = append(stops, unanswered)
		case !yes:
			stops = append(stops, notInstalled(o.ref))
		default:
			stops = append(stops, p.free(o.ref, p.owns))
		}
	}
	// tofu-controller would overwrite a Secret that has the name of its outputs.
	if main := mainOf(t.objects); main != nil && p.existing[main.key] == nil && n.Data != nil && n.Data.State != nil {
		for _, out := range n.Outputs {
			stops = append(stops, p.free(secretRef(out.Secret.Name), func(s resource.Object) bool { return p.wrote(main.ref, s) }))
			break
		}
	}
	return cmp.Or(stops...)
}

// awaitName stops a node that wants the name of another node's object. That
// never goes if it is used by the node, or by one that waits for the node.
func (p *pass) awaitName(n *node, holder *object) *stop {
	from, waiting := holder.record.Node, map[string]bool{}
	for _, other := range p.nodes {
		waiting[other.ID] = other == n || slices.ContainsFunc(other.Needs, func(id string) bool { return waiting[id] })
		if waiting[other.ID] && slices.ContainsFunc(other.have, func(o *object) bool { return o.record.uses(from) }) {
			return refuse("NameTaken", fmt.Sprintf("cannot make %s, which is part of %s, while %s uses that; first remove %[2]s in a change of its own", holder.ref, from, other.ID))
		}
	}
	return &stop{reason: reasonNameInUse, message: fmt.Sprintf("waits for %s, which is still part of %s, to be removed", holder.ref, from)}
}

func notInstalled(r claim.ObjectRef) *stop {
	return refuse("CRDMissing", fmt.Sprintf("needs the kind %s (%s), which this cluster does not have; install its controller", r.Kind, r.APIVersion))
}

func (p *pass) free(r claim.ObjectRef, ours func(resource.Object) bool) *stop {
	live, answered := p.get(r)
	owner := live.Label(claim.LabelClaim)
	switch {
	case !answered:
		return unanswered
	case live == nil || ours(live) && !live.Terminating():
		return nil
	case live.Terminating() || owner == p.name && live.Controller().Text("kind") == claim.Kind:
		return &stop{reason: reasonNameInUse, message: "waits for an earlier " + r.String() + " to be deleted"}
	case owner != "" && r.Kind == "NamespaceOffloading":
		return refuse("NameTaken", "is already owned by the claim "+owner+", and a namespace has only one; remove offloading from one of the two, and keep its placement")
	case owner != "":
		return refuse("NameTaken", fmt.Sprintf("cannot make %s, which belongs to the claim %s; rename one of them", r, owner))
	}
	return refuse("NameTaken", fmt.Sprintf("cannot make %s, which exists and is not this claim's; delete it, or rename the claim or the entry", r))
}
