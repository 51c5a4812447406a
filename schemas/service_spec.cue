package std

// A long-running workload: a Deployment, and a Service if it has ports.
#Service: {
	#Pod

	// Short for ports: {http: {port: N}}.
	port?: int & >=1 & <=65535 @atMostOne()
	// The ports that it listens on, by name.
	ports?: {[string]: {
		// The port's number.
		port!: int & >=1 & <=65535
		// The transport.
		protocol: *"TCP" | "UDP"
		// A hint for proxies, such as kubernetes.io/h2c.
		appProtocol?: string @format(labelKey)
	}} @keys(portName) @atMostOne()
	// How many pods run. Autoscaling overrides it.
	replicas: *1 | int & >=0 & <=10000
	// Health checks. Without a readiness probe, a workload with ports is ready once it accepts connections.
	probes: {
		// Whether the pod should get traffic.
		readiness?: #Probe
		// Whether the container should be restarted.
		liveness?: #Probe
		// Whether it has finished starting. The other probes wait for it.
		startup?: #Probe
	}
	// Ways in from outside, by name: an Ingress or an HTTPRoute each, as the environment says.
	routes: {[string]: {
		// The host name.
		host!: string @format(host)
		// The path prefix.
		path: *"/" | string @format(routePath)
		// The name of the port. Defaults to http, or to the only port.
		port?: string @format(portName)
		// Serve it over TLS.
		tls: *true | bool
		// The Secret with the certificate, for an Ingress. Defaults to one that cert-manager fills, if the environment names an issuer.
		tlsSecret?: string @format(secretName)
		// Annotations for the Ingress or HTTPRoute.
		annotations: {[string]: string} @keys(labelKey) @refs()
	}} @keys(name)
	// Scale with load. Each metric needs the matching resource request.
	autoscaling?: {
		// The fewest pods.
		min: *1 | int & >=1 & <=10000
		// The most pods.
		max!: int & >=1 & <=10000
		// The target use of requested CPU, in percent. It is 80 if neither target is given.
		cpu?: int & >=1 & <=1000
		// The target use of requested memory, in percent.
		memory?: int & >=1 & <=1000
	}
	// Limits voluntary evictions, such as a node drain.
	disruptionBudget?: {
		// How many pods, or what percentage, may be down at once.
		maxUnavailable?: int | string @format(share) @oneOf()
		// How many pods, or what percentage, must stay up.
		minAvailable?: int | string @format(share) @oneOf()
	}
	// Prefer to spread the pods evenly over these.
	spread: [..."Zone" | "Node"]
	// How a change is released.
	rollout: {
		// How long each step may take before the node is Failed.
		deadline: *"10m" | string @format(duration)
		// Recreate stops the old pods before it starts new ones.
		strategy: *"RollingUpdate" | "Recreate"
		// Return to the last healthy version when a release fails.
		rollback: *false | bool
		// Steps that run the new version beside the old before it replaces them.
		canary?: [...{
			// New pods, as a percentage of replicas, rounded up.
			percent!: int & >=1 & <=100
			// How long they must stay healthy before the next step.
			pause: *"1m" | string @format(delay)
		}] @atMostOne()
		// Groups of clusters, each with pods of its own, released in this order.
		waves?: [...{
			// The wave's name.
			name!: string @format(name)
			// Its pods. Defaults to the workload's replicas.
			replicas?: int & >=0 & <=10000
			// Where they run.
			placement!: #Placement
		}] @atMostOne()
	}
}

#Probe: {
	// Get this HTTP path. With no path, command or grpc, open a TCP connection.
	path?: string @format(urlPath) @atMostOne()
	// Run this in the container.
	command?: [...string] @atMostOne()
	// Use the gRPC health service.
	grpc?: true @atMostOne()
	// The name of the port. Defaults to http, or to the only port.
	port?: string @format(portName)
	// Seconds before the first check.
	initialDelaySeconds?: int & >=0 & <=86400
	// Seconds between checks.
	periodSeconds?: int & >=1 & <=86400
	// Seconds that a check may take.
	timeoutSeconds?: int & >=1 & <=86400
	// Failures in a row that count as failed.
	failureThreshold?: int & >=1 & <=86400
}
