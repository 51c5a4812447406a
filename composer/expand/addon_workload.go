package expand

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

const tcp = "TCP"

// workloadOf describes an entry to its add-ons. It reports false for one that has no pods which labels could select.
func (x *expansion) workloadOf(e *entry) (catalog.Workload, bool) {
	owners := podOwners(e.node.Objects)
	if len(owners) == 0 {
		return catalog.Workload{}, false
	}
	w := catalog.Workload{
		Claim: x.claim.Name, Namespace: x.claim.Namespace, ID: e.node.ID, Section: e.section, Key: e.key, Kind: owners[0].Ref().Kind, Name: x.workloadName(e),
		Selector: x.ownLabels(e), Leaves: len(e.node.Peers) > 0, Ports: portsOf(e, edition.PodTemplate(owners[0])), Callers: x.callingPods(e),
	}
	if e.infra != nil {
		w.Name, w.Selector = e.infra.name, selectorOf(owners[0])
	}
	return w, len(w.Selector) > 0
}

// ownLabels returns the labels of a workload's pods that no claim can set.
func (x *expansion) ownLabels(e *entry) map[string]string {
	return map[string]string{claim.LabelClaim: x.claim.Name, claim.LabelNode: e.node.ID}
}

func manifestOf(o graph.Object) (m resource.Object) {
	_ = json.Unmarshal([]byte(o.Manifest), &m) // A graph's manifests were encoded from maps.
	return m
}

// podOwners returns the manifests of the objects that make pods, Main ones first.
func podOwners(objects []graph.Object) []resource.Object {
	var main, others []resource.Object
	for _, o := range objects {
		switch m := manifestOf(o); {
		case edition.PodTemplate(m).Get("spec", "containers") == nil:
		case o.Role == graph.Main:
			main = append(main, m)
		default:
			others = append(others, m)
		}
	}
	return append(main, others...)
}

// selectorOf returns labels that an object's pods have. Those of its selector cannot change, so old pods have them too.
func selectorOf(owner resource.Object) map[string]string {
	labels := map[string]string{}
	if convert(owner.Get("spec", "selector", "matchLabels"), &labels); len(labels) == 0 {
		convert(edition.PodTemplate(owner).Get("metadata", "labels"), &labels)
	}
	if labels == nil {
		return map[string]string{}
	}
	return labels
}

// listeningPorts gathers the ports of one pod.
type listeningPorts struct {
	ports  []*catalog.Port
	byName map[string]*catalog.Port
}

func (l *listeningPorts) add(number int64, protocol string) *catalog.Port {
	protocol = cmp.Or(protocol, tcp)
	if i := slices.IndexFunc(l.ports, func(p *catalog.Port) bool { return p.Port == number && p.Protocol == protocol }); i >= 0 {
		return l.ports[i]
	}
	l.ports = append(l.ports, &catalog.Port{Port: number, Protocol: protocol})
	return l.ports[len(l.ports)-1]
}

// called returns the port of that name or, as a claim may leave the name out, the usual one.
func (l *listeningPorts) called(name string) []*catalog.Port {
	if p := l.byName[cmp.Or(name, "http")]; p != nil {
		return []*catalog.Port{p}
	}
	return l.ports
}

// addTargets adds the pod's ports that a Service leads to.
func (l *listeningPorts) addTargets(service resource.Object) {
	published := service.Text("spec", "type") == "LoadBalancer" || service.Text("spec", "type") == "NodePort"
	for _, p := range service.List("spec", "ports") {
		target := l.byName[p.Text("targetPort")]
		if p.Text("targetPort") == "" {
			target = l.add(cmp.Or(p.Int("targetPort"), p.Int("port")), p.Text("protocol"))
		}
		if target != nil && published {
			target.Exposed = true
		}
	}
}

// portsOf reads an entry's ports from its objects, so that it also finds those of a catalog's own templates and types.
func portsOf(e *entry, pod resource.Object) []catalog.Port {
	l := &listeningPorts{byName: map[string]*catalog.Port{}}
	for _, c := range allContainers(pod.Map("spec")) {
		for _, p := range c.List("ports") {
			port := l.add(p.Int("containerPort"), p.Text("protocol"))
			port.Name, l.byName[p.Text("name")] = cmp.Or(port.Name, p.Text("name")), port
		}
	}
	for _, o := range e.node.Objects {
		if o.Ref.Kind == "Service" {
			l.addTargets(manifestOf(o))
		}
	}
	routed, scraped := l.reachedFromOutside(e)
	if pod.Annotation("prometheus.io/scrape") == "true" {
		if number, err := strconv.ParseUint(pod.Annotation("prometheus.io/port"), 10, 16); err == nil && number > 0 {
			scraped = append(slices.Clip(scraped), l.add(int64(number), tcp))
		} else {
			scraped = l.ports
		}
	}
	var ports []catalog.Port
	for _, p := range l.ports {
		p.Routed, p.Scraped = slices.Contains(routed, p), slices.Contains(scraped, p)
		ports = append(ports, *p)
	}
	slices.SortFunc(ports, func(a, b catalog.Port) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol))
	})
	return ports
}

// reachedFromOutside returns the ports that have a route, and those that have metrics. A type does not say which, so there it is all.
func (l *listeningPorts) reachedFromOutside(e *entry) (routed, scraped []*catalog.Port) {
	if e.infra != nil {
		for _, o := range e.node.Objects {
			switch o.Ref.Kind {
			case "Ingress", "HTTPRoute":
				routed = l.ports
			case "PodMonitor", "ServiceMonitor":
				scraped = l.ports
			}
		}
		return routed, scraped
	}
	w := resource.Object(e.data)
	for name := range w.Map("routes") {
		routed = append(routed, l.called(w.Text("routes", name, "port"))...)
	}
	if w["metrics"] != nil {
		scraped = l.called(w.Text("metrics", "port"))
	}
	return routed, scraped
}
