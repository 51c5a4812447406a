package workload

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A target is a port as one version of the pods has it.
type target struct {
	Name   string `json:"name,omitempty"`
	Number int64  `json:"number,omitempty"`
}

// A port is one port of a Service. During a handover its exported fields are stored on the Service.
type port struct {
	// Targets holds the port of each version of the pods that may be running.
	Targets []target `json:"targets"`
	// Late says that the port may lack endpoints until the wanted pods run, so that no route may move to it before.
	Late bool `json:"late,omitempty"`

	name, protocol string
	number         int64
	// fields holds all of the Service's entry.
	fields resource.Object
	// removed says that the wanted pods have no such port.
	removed bool
}

// portsOf returns a Service's ports, given the manifest that makes its pods.
func portsOf(service, pods resource.Object) []port {
	var stored map[string]port
	_ = json.Unmarshal([]byte(service.Annotation(claim.AnnotationHandover)), &stored) // Without it, the pods tell.
	var ports []port
	for _, fields := range service.List("spec", "ports") {
		p := stored[fields.Text("name")]
		p.name, p.protocol, p.number, p.fields = fields.Text("name"), fields.Text("protocol"), fields.Int("port"), fields
		if len(p.Targets) == 0 {
			p.Targets = []target{targetOf(fields, pods)}
		}
		ports = append(ports, p)
	}
	return ports
}

func targetOf(servicePort, pods resource.Object) target {
	if servicePort["targetPort"] == nil {
		return target{Number: servicePort.Int("port")}
	}
	t := target{Name: servicePort.Text("targetPort"), Number: servicePort.Int("targetPort")}
	for _, c := range pods.List("spec", "template", "spec", "containers") {
		for _, p := range c.List("ports") {
			if t.Name != "" && p.Text("name") == t.Name {
				t.Number = p.Int("containerPort")
			}
		}
	}
	return t
}

func samePort(a, b port) bool {
	return a.name == b.name && a.protocol == b.protocol && a.number == b.number && slices.Equal(a.Targets, b.Targets)
}

// successor returns the wanted port that takes over p's requests. Clients know a port by
// the Service's number, so that counts first, then the pods' name for it, then their number.
func (p port) successor(wanted []port) (port, bool) {
	for _, same := range []func(w port, t target) bool{
		func(w port, _ target) bool { return w.number == p.number },
		func(w port, t target) bool { return t.Name != "" && w.Targets[0].Name == t.Name },
		func(w port, t target) bool { return w.Targets[0].Number == t.Number },
	} {
		for _, w := range wanted {
			if w.protocol == p.protocol && slices.ContainsFunc(p.Targets, func(t target) bool { return same(w, t) }) {
				return w, true
			}
		}
	}
	return port{}, false
}

// targetPort returns the name, or else the number, that every version of the pods has for p. It is nil if there is none.
func (p port) targetPort() any {
	first := p.Targets[0]
	switch {
	case first.Name != "" && !slices.ContainsFunc(p.Targets, func(t target) bool { return t.Name != first.Name }):
		return first.Name
	case !slices.ContainsFunc(p.Targets, func(t target) bool { return t.Number != first.Number }):
		return first.Number
	}
	return nil
}

// The gaps that no Service can bridge. Each completes "cannot", and says how to do without.
const (
	renamedAndMoved = "rename its port %s to %s and change its number in one release without dropping requests; " +
		"make one of these edits, and the other once the claim is Ready"
	nameReused = "give the name or the number of its port %s to another port in one release without dropping requests; " +
		"first rename or move %[1]s, and reuse what it had once the claim is Ready"
)

// bridge returns ports that reach old and new pods alike, or why there are none. They are
// all the current ones, and one under each wanted name and on each wanted number. A
// proxy finds endpoints by the name, so it then has them when the wanted ports take over.
func bridge(current, wanted []port) (ports []port, gap string) {
	inherited := map[string][]target{}
	for _, p := range current {
		next, ok := p.successor(wanted)
		if p.removed, p.Late = !ok, p.Late || !ok; ok {
			if !slices.Contains(p.Targets, next.Targets[0]) {
				p.Targets = append(slices.Clip(p.Targets), next.Targets[0])
			}
			inherited[next.name] = p.Targets
		}
		switch {
		case ok && next.name != p.name && slices.ContainsFunc(wanted, func(w port) bool { return w.name == p.name }):
			return nil, fmt.Sprintf(nameReused, p.name)
		case p.targetPort() == nil:
			return nil, fmt.Sprintf(renamedAndMoved, p.name, p.Targets[len(p.Targets)-1].Name)
		}
		ports = append(ports, p)
	}
	for _, w := range wanted {
		if w.Late = true; inherited[w.name] != nil {
			w.Targets = inherited[w.name]
		}
		if !slices.ContainsFunc(ports, func(p port) bool { return p.name == w.name }) {
			named := w
			for spare := int64(math.MaxUint16); find(ports, w.protocol, named.number) != nil; spare-- {
				named.number = spare
			}
			ports = append(ports, named)
		}
		if find(ports, w.protocol, w.number) == nil {
			w.name = fmt.Sprintf("purlin-%s%d", strings.ToLower(w.protocol), w.number)
			ports = append(ports, w)
		}
	}
	return ports, ""
}

func find(ports []port, protocol string, number int64) *port {
	if i := slices.IndexFunc(ports, func(p port) bool { return p.protocol == protocol && p.number == number }); i >= 0 {
		return &ports[i]
	}
	return nil
}

// withPorts returns the manifest of a Service with other ports, and with what the next call must know of them.
func withPorts(service resource.Object, ports []port) string {
	entries, stored := make([]any, len(ports)), map[string]port{}
	for i, p := range ports {
		fields := maps.Clone(p.fields)
		fields["name"], fields["port"], fields["targetPort"] = p.name, p.number, p.targetPort()
		entries[i], stored[p.name] = fields, p
	}
	service.Set(entries, "spec", "ports")
	service.Set(string(ref.Marshal(stored)), "metadata", "annotations", claim.AnnotationHandover)
	return string(ref.Marshal(service))
}

// backendsOf returns the ports of a Service that an Ingress or an HTTPRoute sends requests to.
func backendsOf(route resource.Object, service string, ports []port) []port {
	var backends []port
	add := func(name string, number int64) {
		if p := find(ports, "TCP", number); p != nil && name == service {
			backends = append(backends, *p)
		}
	}
	for _, rule := range route.List("spec", "rules") {
		for _, path := range rule.List("http", "paths") {
			add(path.Text("backend", "service", "name"), path.Int("backend", "service", "port", "number"))
		}
		for _, backend := range rule.List("backendRefs") {
			add(backend.Text("name"), backend.Int("port"))
		}
	}
	return backends
}
