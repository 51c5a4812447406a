// Package liqo drives a namespace's offloading, be it the claim's own or
// another's. As a policy it also keeps Terraform's state from reaching a peer,
// and tells a workload that no peer matches its placement.
package liqo

import (
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// offloadingRef names the one offloading that a namespace can have.
var offloadingRef = claim.ObjectRef{APIVersion: "offloading.liqo.io/v1beta1", Kind: "NamespaceOffloading", Name: "offloading"}

// Driver drives nodes of the kind Liqo.
type Driver struct{ driver.Base }

var _ driver.Policy = Driver{}

// ObjectKinds implements driver.Driver.
func (Driver) ObjectKinds() []driver.ObjectKind {
	return []driver.ObjectKind{{
		Kind:   offloadingRef,
		Health: func(o *driver.Object, _ bool) health.Verdict { return offloadingHealth(o.Live) },
		Steer:  spellOutAllPeers,
	}}
}

// Target implements driver.Driver.
func (d Driver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	s, stop := d.Base.Target(v, n)
	s.Replacement = "first remove the offloading"
	return s, stop
}

// Assess adds the state of the peers.
func (Driver) Assess(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	return driver.Worst(v, n, s, func(o *driver.Object, verdict health.Verdict) health.Verdict {
		if driver.Is(offloadingRef, o.Ref) {
			return withPeers(v, o.Live, verdict)
		}
		return verdict
	})
}

// Check refuses a second offloading in a namespace, and asks for approval of
// one that would leave a peer. Liqo then deletes the namespace there, with its volumes.
func (Driver) Check(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	was := driver.MainOf(n.Existing)
	if was == nil {
		return checkUnowned(v)
	}
	if !c.Writes() || len(n.Peers) == 0 || n.Protection.Delete {
		return nil
	}
	left, answered := leftBehind(v, was.Live, n.Peers[0])
	switch {
	case !answered:
		return driver.Unanswered()
	case len(left) > 0:
		return []driver.Finding{driver.ApprovalSince("Liqo would delete the namespace, with its volumes, on " + strings.Join(left, ", "))}
	}
	return nil
}

func checkUnowned(v driver.View) []driver.Finding {
	live := offloading(v)
	if owner := live.Label(claim.LabelClaim); owner != "" && owner != v.Name() && !live.Terminating() {
		return []driver.Finding{driver.Refusal("NameTaken",
			"is already owned by the claim "+owner+", and a namespace has only one; remove offloading from one of the two, and keep its placement")}
	}
	return nil
}

// offloading returns the namespace's offloading, or nil if it has none or that is not known yet.
func offloading(v driver.View) resource.Object {
	if !driver.Serves(v, offloadingRef) {
		return nil
	}
	live, _ := v.Get(offloadingRef)
	return live
}

// SharedDriver drives nodes of the kind SharedOffloading, which send nothing and use the offloading that is there.
type SharedDriver struct{ driver.Base }

func usable(v driver.View, n *driver.Node) *driver.Object {
	live := offloading(v)
	if live == nil || live.Terminating() || driver.MainOf(n.Existing) != nil {
		return nil
	}
	return &driver.Object{Ref: offloadingRef, Live: live, Record: driver.Record{Role: graph.Main}}
}

// Outputs gives the node's dependants the offloading to hold a Usage on.
func (SharedDriver) Outputs(v driver.View, n *driver.Node) driver.Outputs {
	if usable(v, n) == nil {
		return driver.Outputs{}
	}
	return driver.Outputs{Owner: offloadingRef}
}

// Target takes each generation of the offloading for a release.
func (SharedDriver) Target(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	o := usable(v, n)
	if o == nil {
		return driver.Step{}, nil // Check reports what is wrong.
	}
	return driver.Step{Release: driver.ReleaseOf(strconv.FormatInt(o.Live.Generation(), 10), 0, []*driver.Object{o})}, nil
}

// Assess implements driver.Driver.
func (SharedDriver) Assess(v driver.View, n *driver.Node, _ driver.Step) health.Verdict {
	o := usable(v, n)
	if o == nil {
		return health.Verdict{State: health.Unavailable}
	}
	return withPeers(v, o.Live, offloadingHealth(o.Live))
}

// Check finds that there is no offloading to use.
func (SharedDriver) Check(v driver.View, n *driver.Node, _ driver.Change) []driver.Finding {
	if findings := driver.CheckOwnsNothing(n); findings != nil {
		return findings
	}
	if findings := driver.CheckInstalled(v, offloadingRef); findings != nil {
		return findings
	}
	virtualNodes(v) // Assess will want them, and to ask now saves a call.
	switch live, answered := v.Get(offloadingRef); {
	case !answered:
		return driver.Unanswered()
	case live == nil || live.Terminating():
		return []driver.Finding{driver.Refusal("NotOffloaded", "is missing: placement needs an offloaded namespace; add offloading to one claim in "+v.Namespace())}
	}
	return nil
}
