package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// survey finds our objects. Crossplane shows only those in the claim's resource
// refs, which leaves out what is being deleted, what a restore brought back,
// and what a stale claim has not heard of yet.
func (p *pass) survey() {
	for key, live := range p.Observed {
		if !strings.HasPrefix(key, keyPrefix) {
			continue
		}
		p.kinds[kindOf(live.Ref())] = true
		if health.Is(usageKind, live.Ref()) {
			p.usages[key] = readUsage(live)
			continue
		}
		if live.Controller() == nil && live.Label(claim.LabelClaim) != p.name {
			continue // Crossplane noted the name, and a stranger took it before we did.
		}
		o := readObject(live)
		o.composed = live.Controller() != nil
		p.existing[o.key] = o
	}
	if p.Graph != nil {
		p.findUnobserved()
	}
	for _, key := range sortedKeys(p.existing) {
		o := p.existing[key]
		p.have[p.originOf(o)] = append(p.have[p.originOf(o)], o)
	}
	for _, n := range p.nodes {
		n.have = p.have[n.Origin]
	}
	p.findRenames()
}

// originOf returns the node that an object belongs to. A guessed record has only the label to go by.
func (p *pass) originOf(o *object) string {
	if n := p.byID[o.record.Node]; o.damaged && n != nil {
		o.record.Node = n.Origin
	}
	return o.record.Node
}

func (p *pass) findUnobserved() {
	look := func(r claim.ObjectRef) {
		if p.existing[keyOf(r)] == nil && p.serves(r) {
			live, _ := p.get(r)
			p.found(live)
		}
	}
	for _, r := range p.prior.Removing {
		look(r)
	}
	for _, n := range p.nodes {
		for _, o := range n.Objects {
			if o.Role == graph.Main && o.Naming == "" {
				look(o.Ref)
			}
		}
	}
	if len(p.prior.Nodes) == 0 && (p.prior.Phase == "" || p.prior.Phase == claim.Invalid) {
		p.sweep()
	}
}

// sweep lists our objects by label, since there is no status to say what to look for.
func (p *pass) sweep() {
	kinds := map[claim.ObjectRef]bool{health.Terraform: true, health.Deployment: true}
	for _, n := range p.nodes {
		for _, o := range n.Objects {
			kinds[kindOf(o.Ref)] = true
		}
	}
	for _, u := range p.usages {
		kinds[kindOf(u.by)] = true
	}
	for kind := range kinds {
		if p.serves(kind) {
			all, _ := p.list(kind, map[string]string{claim.LabelClaim: p.name})
			for _, live := range all {
				p.found(live)
			}
		}
	}
}

func (p *pass) found(live resource.Object) {
	if !p.owns(live) || p.existing[keyOf(live.Ref())] != nil {
		return
	}
	o := readObject(live)
	// A stale read may show an object that we dropped as it was. To send it again would revive it.
	if live.Terminating() || live.Controller() != nil && p.dropped(o) {
		p.leaving[o.key] = o
		return
	}
	p.existing[o.key] = o
}

// dropped reports whether we left out an object that we control and Crossplane no
// longer shows. With no status to say so, it is enough that its node has gone,
// unless Crossplane shows nothing: then it is the claim that may be stale.
func (p *pass) dropped(o *object) bool {
	return slices.Contains(p.prior.Removing, o.ref) || len(p.Observed) > 0 && !o.damaged && p.byOrigin[o.record.Node] == nil
}

// owns reports whether an object is this claim's. One with no controller is, if
// a claim of this name made it: that is what a restore or a retention leaves.
func (p *pass) owns(live resource.Object) bool {
	controller := live.Controller()
	return live.Label(claim.LabelClaim) == p.name && live.Annotation(claim.AnnotationRecord) != "" &&
		(controller == nil || controller.Text("uid") == p.Claim.UID())
}

// findRenames pairs each entry that was removed with a new one of its type, or
// with one that has its key. Going ahead would leave the app with an empty copy,
// or with another entry's data, so both stop.
func (p *pass) findRenames() {
	for _, origin := range sortedKeys(p.have) {
		old := mainOf(p.have[origin])
		if p.byOrigin[origin] != nil || old == nil || old.record.Data == nil || old.live.Terminating() {
			continue
		}
		for _, n := range p.nodes {
			if n.ID == old.live.Label(claim.LabelNode) || n.Data != nil && n.Data.Type == old.record.Data.Type && mainOf(n.have) == nil {
				p.renamed[origin], p.renamed[n.Origin] = cmp.Or(p.renamed[origin], n.ID), origin
			}
		}
	}
}

// mainOf returns the first Main object of the latest release, or nil.
func mainOf(objects []*object) *object {
	var main *object
	for _, o := range objects {
		if o.record.Role == graph.Main && (main == nil || o.record.Serial > main.record.Serial) {
			main = o
		}
	}
	return main
}
