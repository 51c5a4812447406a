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
				http: paths: [{path: route.path, pathType: "Prefix", backend: service: {name: Service, port: number: Port}}]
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
				matches: [{path: {type: "PathPrefix", value: route.path}}]
				backendRefs: [{name: Service, port: Port}]
			}]
		}
	}
}

// The kind behind each value of an environment's routes.kind.
workloads: service: routeKinds: {
	Ingress: {apiVersion: "networking.k8s.io/v1", kind: "Ingress"}
	Gateway: {apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute"}
}
