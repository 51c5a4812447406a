package workload

import (
	"fmt"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A handover changes a workload's ports with no gap. Old and new pods run side
// by side, and proxies learn of each change a moment late, so it goes in steps:
//
//  1. Each Service becomes a bridge: it has the old ports and the new ones.
//  2. The pods are released, canary steps and waves first. Routes stay on the old ports.
//  3. The routes move.
//  4. The Service becomes what the claim says, and only then can the release pass.
//
// A rollback takes the same steps. The bridge holds all that must be remembered,
// so an edit in the middle of a handover starts from there.
type handover struct {
	bridges []*driver.Object
	// late holds the routes that must wait for the pods.
	late []*driver.Object
}

const (
	handoverStage = "the handover of its ports"
	// propagation is how long proxies get to learn of a step. kube-proxy syncs at most
	// once a second, and the time of a change is recorded in whole seconds.
	propagation = 3 * time.Second
)

const routeMoved = "move %s to a new port and remove its port %s in one release without dropping requests; " +
	"keep either the name or the number of that port, and change the other once the claim is Ready"

// planHandover returns the handover to the wanted objects, or nil if they need none.
// gap says why there can be none, if they do.
func planHandover(v driver.View, n *driver.Node, revision string, wanted []*driver.Object) (h *handover, gap string) {
	for _, o := range wanted {
		if !driver.Is(serviceKind, o.Ref) {
			continue
		}
		one, gap := planBridge(v, n, revision, o, wanted)
		switch {
		case gap != "":
			return nil, gap
		case h == nil:
			h = one
		case one != nil:
			h.bridges, h.late = append(h.bridges, one.bridges...), append(h.late, one.late...)
		}
	}
	return h, ""
}

// planBridge is planHandover for one Service.
func planBridge(v driver.View, n *driver.Node, revision string, service *driver.Object, wanted []*driver.Object) (h *handover, gap string) {
	was := v.Existing(service.Ref)
	if was == nil || was.Manifest == service.Manifest && was.Record.Revision == revision {
		return nil, ""
	}
	oldPods, newPods := driver.MainOf(n.Existing), driver.MainOf(wanted)
	if oldPods == nil || newPods == nil {
		return nil, ""
	}
	current, manifest, pods := was.Decode(), service.Decode(), newPods.Decode()
	from, to := portsOf(current, oldPods.Decode()), portsOf(manifest, pods)
	if current.Annotation(claim.AnnotationHandover) == "" && slices.EqualFunc(from, to, samePort) {
		return nil, ""
	}
	// Recreate has a gap anyway, and a port with no name must be its Service's only one.
	unnamed := slices.ContainsFunc(slices.Concat(from, to), func(p port) bool { return p.name == "" })
	if unnamed || pods.Text("spec", "strategy", "type") == "Recreate" {
		return nil, ""
	}
	ports, gap := bridge(from, to)
	if gap != "" {
		return nil, gap
	}
	h = &handover{bridges: []*driver.Object{service.Again(withPorts(manifest, ports))}}
	for _, o := range wanted {
		if !isRoute(o) || !slices.ContainsFunc(backendsOf(o.Decode(), service.Ref.Name, ports), func(p port) bool { return p.Late }) {
			continue
		}
		h.late = append(h.late, o)
		if old := v.Existing(o.Ref); old != nil {
			for _, p := range backendsOf(old.Decode(), service.Ref.Name, ports) {
				if p.removed {
					return nil, fmt.Sprintf(routeMoved, o.Ref, p.name)
				}
			}
		}
	}
	return h, ""
}

func isRoute(o *driver.Object) bool {
	return driver.Is(ingressKind, o.Ref) || driver.Is(routeKind, o.Ref)
}

// refuseGap refuses a change of ports that would drop requests, if any pod answers them.
func refuseGap(n *driver.Node, gap string) *driver.Finding {
	serves := func(o *driver.Object) bool { return o.Live.Int("status", "availableReplicas") > 0 }
	if gap == "" || !slices.ContainsFunc(n.Existing, serves) {
		return nil
	}
	return new(driver.Refusal(claim.ReasonChangeRefused, "cannot "+gap))
}

// without returns objects less the Services and the late routes, which then stay as they are.
func (h *handover) without(objects []*driver.Object) []*driver.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *driver.Object) bool {
		return slices.Contains(h.late, o) || slices.ContainsFunc(h.bridges, func(b *driver.Object) bool { return b.Key == o.Key })
	})
}

// before returns the step of the handover that must come before s, or else s.
func (h *handover) before(v driver.View, n *driver.Node, s driver.Step) driver.Step {
	step := s
	step.StageName, step.Pause = handoverStage, 0
	// The handover's stages are numbered after the node's own. None is gone back to.
	pods, routes, reached := len(n.Stages)+1, len(n.Stages)+2, 1
	if head := n.Head(); head.Serial == s.Serial {
		if reached = head.Stage; reached == 0 {
			return s
		}
	}
	if slices.ContainsFunc(h.bridges, func(b *driver.Object) bool { return v.Existing(b.Ref).Manifest != b.Manifest }) {
		step.Objects, step.Stage, step.Displaces = h.bridges, reached, nil
		return step
	}
	if s.Stage != 0 {
		return s
	}
	step.Objects, step.Stage = append(h.without(s.Objects), h.bridges...), pods
	if reached <= pods && v.Assess(n, step).State != health.Healthy {
		return step
	}
	step.Objects, step.Stage = append(step.Objects, h.late...), routes
	if v.Assess(n, step).State != health.Healthy {
		return step
	}
	return s
}

// assessHandover keeps a step of a handover from ending before proxies have learnt of it.
func assessHandover(v driver.View, s driver.Step) health.Verdict {
	recent := func(o *driver.Object) bool {
		return (driver.Is(serviceKind, o.Ref) || isRoute(o)) && !v.Elapsed(o.Live.AppliedAt(), propagation)
	}
	if slices.ContainsFunc(s.Objects, recent) {
		return health.Verdict{State: health.Working, Reason: "HandingOver", Message: "waits for proxies"}
	}
	return health.Verdict{}
}
