package appimport

import (
	"cmp"
	"slices"
	"strings"
)

// A service is a Service of the source.
type service struct {
	workload *workload
	// ports has the port behind each of its names and numbers.
	ports map[string]*port
}

func (m *manifests) service(o *field) {
	spec := o.get("spec")
	w := m.selected(spec.get("selector"))
	if w == nil {
		return
	}
	s := service{w, map[string]*port{}}
	m.services[nameOf(o)], w.hosts = s, append(w.hosts, nameOf(o))
	spec.get("type").is("ClusterIP")
	spec.get("sessionAffinity").is("None")
	w.published = w.published || slices.Contains([]string{"LoadBalancer", "NodePort"}, spec.get("type").peek())
	for _, from := range spec.get("ports").list() {
		number, target := from.get("port").number(), from.get("targetPort")
		p := w.port(target.peek())
		if target == nil || target.number() != 0 {
			p = w.listen(cmp.Or(target.number(), number), from.get("protocol").peek(), from.get("name").peek())
		}
		if p == nil {
			m.leaveOut(from, "no container has a port of that name")
			continue
		}
		if p.servicePort = cmp.Or(p.servicePort, number); p.servicePort != number {
			m.note(from.place(), "is now offered on %d, as another Service had it", p.servicePort)
		}
		p.appProtocol = cmp.Or(from.get("appProtocol").text(), p.appProtocol)
		if spec.get("type").is("LoadBalancer") {
			// What was closed to some must not open to all.
			if p.expose = "Public"; spec.get("loadBalancerSourceRanges") != nil || strings.Contains(strings.ToLower(o.get("metadata", "annotations").peek()), "internal") {
				p.expose = "Internal"
			}
		}
		target.take()
		from.get("protocol").take()
		s.ports[from.get("name").text()], s.ports[from.get("port").text()] = p, p
	}
}

// route adds a path to the route of a host and a backend, and returns that route. It returns nil if there is no such backend.
func (m *manifests) route(o *field, host, prefix, backend, portID string) object {
	s := m.services[backend]
	if s.ports[portID] == nil || host == "" {
		return nil
	}
	routes, port := child(s.workload.spec, "routes"), s.ports[portID]
	for _, name := range sortedKeys(routes) {
		if route := child(routes, name); route["host"] == host && route["port"] == port {
			paths, _ := route["paths"].([]string)
			if paths == nil {
				paths = []string{"/"}
			}
			if !slices.Contains(paths, prefix) {
				route["paths"] = append(paths, prefix)
			}
			return route
		}
	}
	route := object{"host": host, "port": port}
	if prefix != "/" {
		route["paths"] = []string{prefix}
	}
	if class := o.get("spec", "ingressClassName").peek() + o.get("spec", "parentRefs").peek(); strings.Contains(class, "internal") || strings.Contains(class, "private") {
		route["visibility"] = "Internal"
	}
	set(s.workload.spec, route, "routes", freeKey(routes, "web"))
	return route
}

func (m *manifests) ingress(o *field) {
	for _, rule := range o.get("spec", "rules").list() {
		host := rule.get("host").peek()
		for _, p := range rule.get("http", "paths").list() {
			backend := p.get("backend", "service")
			portID := cmp.Or(backend.get("port", "name").peek(), backend.get("port", "number").peek())
			route := m.route(o, host, cmp.Or(p.get("path").peek(), "/"), backend.get("name").peek(), portID)
			if route == nil {
				continue
			}
			for _, f := range []*field{rule.get("host"), p.get("path"), backend} {
				f.take()
			}
			p.get("pathType").is("Prefix", "ImplementationSpecific")
			route["tls"] = false
			for _, tls := range o.get("spec", "tls").list() {
				if slices.ContainsFunc(tls.get("hosts").list(), func(h *field) bool { return covers(h, host) }) {
					delete(route, "tls")
					set(route, tls.get("secretName").take(), "tlsSecret")
				}
			}
			for _, a := range o.get("metadata", "annotations").list() {
				set(route, fileText(a.text()), "annotations", a.key)
			}
		}
	}
}

// covers reports whether a certificate's name is good for a host, and reads it only then.
func covers(name *field, host string) bool {
	_, domain, _ := strings.Cut(host, ".")
	return name.is(host, "*."+domain)
}

func (m *manifests) httpRoute(o *field) {
	for _, host := range o.get("spec", "hostnames").list() {
		for _, rule := range o.get("spec", "rules").list() {
			backends, matches := rule.get("backendRefs").list(), rule.get("matches").list()
			if len(matches) == 0 {
				matches = []*field{nil}
			}
			for _, match := range matches {
				prefix := match.get("path", "value")
				if len(backends) == 1 && m.route(o, host.peek(), cmp.Or(prefix.peek(), "/"), backends[0].get("name").peek(), backends[0].get("port").peek()) != nil {
					for _, f := range []*field{host, prefix, backends[0]} {
						f.take()
					}
					match.get("path", "type").is("PathPrefix")
				}
			}
		}
	}
}

func (m *manifests) serviceMonitor(o *field) {
	selector, endpoints := o.get("spec", "selector", "matchLabels"), o.get("spec", "endpoints").list()
	for _, name := range sortedKeys(m.services) {
		labels, s := labelsOf(m.find("Service", name).get("metadata", "labels")), m.services[name]
		if len(endpoints) == 0 || slices.ContainsFunc(selector.list(), func(l *field) bool { return labels[l.key] != l.peek() }) {
			continue
		}
		if p := s.ports[endpoints[0].get("port").peek()]; p != nil {
			selector.take()
			endpoints[0].get("port").take()
			set(s.workload.spec, p, "metrics", "port")
			carry(s.workload.spec, []string{"metrics"}, endpoints[0], "path")
		}
	}
}
