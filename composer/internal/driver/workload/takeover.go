package workload

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A takeover replaces a Deployment that another tool made, behind the Service that it has. A selector
// cannot change, and an apply would merge the two pods' containers, so the Deployment itself cannot stay.
//
//  1. A temporary Deployment starts the claim's pods, unless they must not run beside the old ones.
//  2. The Service becomes the claim's, and so selects those.
//  3. The old Deployment becomes the claim's, since only then can it be dropped.
//  4. It is dropped. Its name is then free for the ordinary release, which retires the temporary one.

const (
	takeoverStage = "the takeover"
	trackLabel    = claim.Group + "/track"
)

// takeOver returns the next step of a takeover, if one is under way.
func takeOver(v driver.View, n *driver.Node, rev *driver.Revision) (s driver.Step, underWay bool) {
	from, taken := n.Import, n.Newest(driver.ImportedKey)
	if taken != nil {
		from = taken.Ref
	}
	if from.Name == "" || driver.MainOf(n.Existing) != nil {
		return s, false
	}
	main, service := driver.MainOf(rev.Objects), serviceOf(rev.Objects)
	old, _ := v.Get(from)
	s = driver.Step{Wanted: rev, Revision: rev.ID, Serial: n.SerialFor(rev.ID), Edition: rev.Edition, StageName: takeoverStage, Imports: []claim.ObjectRef{from}}
	foreignService := false
	if service != nil {
		live, _ := v.Get(service.Ref)
		s.Imports, foreignService = append(s.Imports, service.Ref), live != nil && service.Live == nil
	}
	if old == nil && taken == nil && !foreignService {
		return s, false
	}

	// Its stages are numbered after the node's own, which a first release has no use for.
	s.Stage = len(n.Stages) + 1
	if main.Decode().Text("spec", "strategy", "type") == "Recreate" {
		s.ImportEffect = ", which stops the old pods before it starts new ones"
	} else {
		s.Objects = append(slices.DeleteFunc(slices.Clone(rev.Objects), func(o *driver.Object) bool { return !isPodInput(o) }), temporary(v, main, old))
		if (service == nil || service.Live == nil) && taken == nil && !old.Terminating() && v.Assess(n, s).State != health.Healthy {
			return s, true
		}
	}
	if s.Stage++; service != nil {
		s.Objects = append(s.Objects, service)
	}
	switch {
	case taken != nil:
		s.Displaces = []*driver.Object{taken}
	case old != nil && !old.Terminating() && v.Assess(n, s).Reason == reasonTakingOver:
		s.Objects = append(s.Objects, driver.Imported(from, v.Name(), n.ID))
	}
	return s, true
}

// reasonTakingOver is a takeover whose new pods serve, so that the old ones can go.
const reasonTakingOver = "TakingOver"

// assessTakeover is the verdict on a step of a takeover whose objects are healthy.
func assessTakeover(v driver.View, n *driver.Node, s driver.Step) health.Verdict {
	if verdict := assessHandover(v, s); verdict.State != health.Healthy || s.Stage == len(n.Stages)+1 {
		return verdict
	}
	return health.Verdict{State: health.Working, Reason: reasonTakingOver, Message: "waits for the old pods to stop"}
}

// serviceOf returns the Service that has the workload's own name, or nil.
func serviceOf(objects []*driver.Object) *driver.Object {
	main := driver.MainOf(objects)
	for _, o := range objects {
		if driver.Is(serviceKind, o.Ref) && main != nil && o.Ref.Name == main.Ref.Name {
			return o
		}
	}
	return nil
}

func isPodInput(o *driver.Object) bool {
	return o.Ref.APIVersion == "v1" && slices.Contains([]string{"Secret", "ConfigMap", "ServiceAccount"}, o.Ref.Kind)
}

// temporary returns a copy of a workload's Deployment. With no autoscaler of its own, it has as many pods as the old one.
func temporary(v driver.View, main *driver.Object, old resource.Object) *driver.Object {
	o := &driver.Object{Ref: main.Ref, Rule: main.Rule, Record: driver.Record{Key: "purlin/takeover", Role: graph.Transient}}
	o.Ref.Name += "-takeover"
	m, replicas := main.Decode(), max(old.Int("spec", "replicas"), 1)
	if was := v.Existing(o.Ref); was != nil {
		o.Live, replicas = was.Live, was.Live.Int("spec", "replicas")
	}
	if main.Autoscaled {
		m.Set(replicas, "spec", "replicas")
	}
	m.Set(o.Ref.Name, "metadata", "name")
	m.Set("takeover", "spec", "selector", "matchLabels", trackLabel)
	m.Set("takeover", "spec", "template", "metadata", "labels", trackLabel)
	o.Key, o.Manifest = driver.KeyOf(o.Ref), string(ref.Marshal(m))
	return o
}

// keepUnnamed leaves the only port of an imported Service without a name, if it has none.
// A proxy finds endpoints by that name, so to give it one would drop requests.
func keepUnnamed(v driver.View, n *driver.Node) func(*driver.Object) {
	return func(o *driver.Object) {
		if !driver.Is(serviceKind, o.Ref) || o.Record.Role != "" {
			return
		}
		live := o.Live
		if live == nil && n.Import.Name != "" {
			live, _ = v.Get(o.Ref)
		}
		had := live.List("spec", "ports")
		if len(had) != 1 || had[0].Text("name") != "" {
			return
		}
		m := o.Decode()
		if wanted := m.List("spec", "ports"); len(wanted) == 1 && wanted[0]["name"] != nil && wanted[0].Int("port") == had[0].Int("port") {
			delete(wanted[0], "name")
			o.Manifest = string(ref.Marshal(m))
		}
	}
}

// checkTakeover finds, before anything is taken, what would drop requests or stop a takeover halfway.
func checkTakeover(v driver.View, c driver.Change) []driver.Finding {
	if len(c.Step.Imports) == 0 {
		return nil
	}
	var findings []driver.Finding
	for _, o := range c.Step.Wanted.Objects {
		switch {
		case o.Live != nil || !driver.Serves(v, o.Ref):
		case !slices.Contains(c.Step.Imports, o.Ref):
			findings = append(findings, driver.CheckName(v, o.Ref, func(live resource.Object) bool { return live.Label(claim.LabelClaim) == v.Name() })...)
		case driver.Is(serviceKind, o.Ref):
			live, _ := v.Get(o.Ref)
			findings = append(findings, checkService(v, o, live)...)
		}
	}
	return findings
}

func checkService(v driver.View, wanted *driver.Object, live resource.Object) []driver.Finding {
	if live.Label(claim.LabelClaim) != "" || live.Controller() != nil {
		return nil // It is ours already, or never will be.
	}
	ports := wanted.Decode().List("spec", "ports")
	for _, had := range live.List("spec", "ports") {
		if !slices.ContainsFunc(ports, func(p resource.Object) bool {
			return p.Text("name") == had.Text("name") && p.Int("port") == had.Int("port") && p.Text("protocol") == had.Text("protocol")
		}) {
			return []driver.Finding{driver.Refusal(claim.ReasonChangeRefused, fmt.Sprintf(
				"cannot take over %s without dropping requests to its %s port %d, named %q; give the workload a port with that name and servicePort, and change it once the claim is Ready",
				wanted.Ref, had.Text("protocol"), had.Int("port"), had.Text("name")))}
		}
	}
	// A port that another manager also owns would stay when the claim removes it.
	if slices.ContainsFunc(live.List("metadata", "managedFields"), func(m resource.Object) bool { return m.Text("subresource") == "" }) {
		return driver.NotHandedOver(v, wanted.Ref, "other managers own its fields", "patch "+driver.KubectlName(wanted.Ref)+` --type merge -p '{"metadata":{"managedFields":[{}]}}'`)
	}
	return nil
}
