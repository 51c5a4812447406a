package std

// A long-running workload: a Deployment, and a Service if it has ports.
#Service: {
	#Pod

	// Short for ports: {http: {port: N}}.
	port?: int & >=1 & <=65535 @atMostOne()
	// The ports that it listens on, by name. A port can get a new name or a new number with no dropped request. During the
	// change, the Service has both the old and the new, and may show a port named like purlin-tcp9090 or one on a spare number
	// such as 65535. The status says HandingOver while proxies get 3 seconds to learn of each step. A removed port answers for
	// as long as old pods run. Two changes are refused while a pod is available, and take two edits: a new name and number at
	// once for a port that a route or its servicePort must follow, and taking the name or Service number of another port that
	// stays. With the strategy Recreate, the Service changes at once.
	ports?: {[string]: {
		// The number that the container listens on.
		port!: int & >=1 & <=65535
		// The number that the Service offers it on. Defaults to port.
		servicePort?: int & >=1 & <=65535
		// The transport.
		protocol: *"TCP" | "UDP"
		// A hint for proxies, such as kubernetes.io/h2c.
		appProtocol?: string @format(labelKey)
		// Publish it outside the cluster. This adds the Service <name>-public or <name>-internal, usually a load balancer,
		// with only the exposed ports. The claim does not wait for its address, which kubectl get service shows. Internal is
		// refused if the environment has no private network.
		expose?: "Public" | "Internal"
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
	// Hooks of the main container.
	lifecycle?: {
		// Runs as the container starts. The pod is not ready until it has ended.
		postStart?: #Hook
		// Runs before the process is asked to stop. It takes the place of rollout.drain, so it needs drain: 0s, and should
		// wait by itself.
		preStop?: #Hook
	}
	// Where Prometheus finds its metrics. The environment decides whether that gives the pods prometheus.io annotations or a
	// PodMonitor.
	metrics?: {
		// The name of the port. Defaults to http, or to the only port.
		port?: string @format(portName)
		// The HTTP path.
		path: *"/metrics" | string @format(routePath)
	}
	// Ways in from outside, by name: an Ingress or an HTTPRoute each, as the environment says. The claim does not wait for an
	// Ingress's address. A reference to a route's url gives its first path with no final slash, as in
	// https://shop.example.com.
	routes: {[string]: {
		// The host name.
		host!: string @format(host) @refs(constant)
		// The path prefix.
		path: *"/" | string @format(routePath) @atMostOne()
		// Several path prefixes.
		paths?: [...string] @format(routePath) @atMostOne()
		// Internal serves it only on the private network, and is refused if the environment has none.
		visibility: *"Public" | "Internal"
		// The name of the port. Defaults to http, or to the only port.
		port?: string @format(portName)
		// Serve it over TLS. With a Gateway, TLS ends at the Gateway's listener.
		tls: *true | bool
		// The Secret with the certificate, for an Ingress. Defaults to one that cert-manager fills, if the environment names
		// an issuer. With neither, the status says NoCertificate.
		tlsSecret?: string @format(secretName)
		// Annotations for the Ingress or HTTPRoute.
		annotations: {[string]: string} @keys(labelKey) @refs()
	}} @keys(name)
	// Scale with load. A target for cpu or memory needs the matching resource request. Turning it on keeps the running pods
	// until the autoscaler first scales. Turning it off removes the autoscaler at once or, with rollback, once that release
	// has passed.
	autoscaling?: {
		// The fewest pods. A release is Ready only with at least this many.
		min: *1 | int & >=1 & <=10000
		// The most pods.
		max!: int & >=1 & <=10000
		// The target use of requested CPU, in percent. It is 80 if no target is given.
		cpu?: int & >=1 & <=1000
		// The target use of requested memory, in percent.
		memory?: int & >=1 & <=1000
		// Targets for the metrics that the cluster's metrics adapter serves, by name. With these, CPU is a target only if you
		// set cpu.
		metrics?: {[string]: {
			// Pods is a metric of each pod, and External one of something else, such as a queue.
			type: *"Pods" | "External"
			// The metric's name, if it is not the key.
			name?: string @format(metricName)
			// Labels that select its series.
			matchLabels?: {[string]: string} @keys(labelKey) @format(labelValue)
			// The target for each pod.
			averageValue?: int | string @format(positiveQuantity) @oneOf()
			// The target for the whole, of an External metric.
			value?: int | string @format(positiveQuantity) @oneOf()
		}} @keys(identifier)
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
	// The name of a Deployment that exists. After an approval the workload replaces it, and takes over the Service of its own
	// name. The new pods first run as the Deployment <name>-takeover. An object that another claim or a controller owns is
	// refused.
	"import"?: string @format(objectName)
	// How a change is released. The Service, the routes and the autoscaler change with the last step, unless the ports change.
	rollout: {
		// How long each step may take before the node is Failed. The step stays released, and recovers if it can. The default
		// grows if the probes allow a slow start, to their time for each of up to four batches of pods, plus 5 minutes.
		deadline: *"10m" | string @format(duration)
		// Recreate stops the old pods before it starts new ones.
		strategy: *"RollingUpdate" | "Recreate"
		// How many pods, or what percentage, a rolling update may add. Defaults to 25%.
		maxSurge?: int | string @format(share)
		// How many pods, or what percentage, a rolling update may take away. Defaults to 0. A value that could stop every pod
		// is refused: use the strategy Recreate for that.
		maxUnavailable?: int | string @format(share)
		// How long a stopping pod goes on serving before it is asked to stop, on top of terminationGracePeriodSeconds.
		// Defaults to 5s for a workload with ports, unless the strategy is Recreate. Use 0s for a process that waits by
		// itself. The wait is a preStop sleep, which needs no shell in the image.
		drain?: string @format(delay)
		// Return to the last healthy version, with its variables and files, when a release fails. Infrastructure and jobs stay
		// as they are, and so do other workloads unless the claim sets spec.rollback.
		rollback: *false | bool
		// Steps that run the new version in a second Deployment behind the same Service, before it replaces the old. A first
		// install skips them, as does a change that leaves the pods alone.
		canary?: [...{
			// New pods, as a percentage of replicas or of autoscaling.min, rounded up.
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

#Hook: {
	// Run this in the container.
	command?: [...string] @oneOf()
	// Get this HTTP path.
	path?: string @format(urlPath) @oneOf()
	// The name of the port for path. Defaults to http, or to the only port.
	port?: string @format(portName)
}

#Probe: {
	// Get this HTTP path. With no path, command or grpc, open a TCP connection.
	path?: string @format(urlPath) @atMostOne()
	// Run this in the container. Kubernetes gives a probe's $(NAME) no value from a Secret, a ConfigMap or the pod, so
	// such a variable of env is refused, and one of envFrom is not filled in. A shell sees them all, as in
	// [sh, -c, 'check "$TOKEN"'].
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
