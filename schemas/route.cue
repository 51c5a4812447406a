package std

// _route publishes one route as the environment's settings say.
_route: {
	name:     string
	service:  string
	port:     int
	route:    _
	settings: _

	let Name = name
	let Service = service
	let Port = port
	let prefixes = [if route.paths != _|_ {route.paths}, [route.path]][0]

	// The platform's annotations win over a claim's.
	let platform = {
		settings.annotations
		if settings.kind == "Ingress" && route.tls && route.tlsSecret == _|_ && settings.clusterIssuer != _|_ {
			"cert-manager.io/cluster-issuer": settings.clusterIssuer
		}
	}
	let all = {platform, for k, v in route.annotations if platform[k] == _|_ {(k): v}}

	out: metadata: name: Name
	if len(all) > 0 {out: metadata: annotations: all}

	if settings.kind == "Ingress" {
		out: {apiVersion: "networking.k8s.io/v1", kind: "Ingress"}
		out: spec: {
			if settings.className != _|_ {ingressClassName: settings.className}
			if route.tls {
				tls: [{hosts: [route.host], secretName: [if route.tlsSecret != _|_ {route.tlsSecret}, Name + "-tls"][0]}]
			}
			rules: [{
				host: route.host
				http: paths: [for p in prefixes {path: p, pathType: "Prefix", backend: service: {name: Service, port: number: Port}}]
			}]
		}
	}

	if settings.kind == "Gateway" {
		let gateway = settings.gateway
		out: {apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute"}
		out: spec: {
			parentRefs: [{
				name: gateway.name
				if gateway.namespace != _|_ {namespace: gateway.namespace}
				sectionName: [if route.tls {gateway.https}, gateway.http][0]
			}]
			hostnames: [route.host]
			rules: [{
				matches: [for p in prefixes {path: {type: "PathPrefix", value: p}}]
				backendRefs: [{name: Service, port: Port}]
			}]
		}
	}
}

// _routeSettings gives the environment's settings for a route's visibility, and why the route cannot have them.
_routeSettings: {
	route:       _
	environment: _

	let all = environment.routes
	let serves = [if all.kind == "Ingress" {all.internal.className != _|_}, all.internal.gateway != _|_][0]
	out: [if route.visibility == "Internal" && serves {kind: all.kind, all.internal}, all][0]
	problems: {
		if route.visibility == "Internal" && !serves {
			visibility: "cannot be Internal, since environment \(environment.name) has no routes.internal for an \([if all.kind == "Ingress" {"Ingress"}, "HTTPRoute"][0]); ask the platform team for one"
		}
		if route.paths != _|_ {
			// The Gateway API's limit, so that a claim does not depend on which kind it gets.
			if len(route.paths) == 0 || len(route.paths) > 64 {paths: "needs from 1 to 64 paths"}
		}
	}
}

// The kind behind each value of an environment's routes.kind.
workloads: service: routeKinds: {
	Ingress: {apiVersion: "networking.k8s.io/v1", kind: "Ingress"}
	Gateway: {apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute"}
}
