package std

// _scraped has Prometheus scrape a workload's pods, as the environment's settings say.
_scraped: {
	in: _
	// The name of the container's port, and its number.
	port:   string
	number: int

	let Port = port
	let settings = in.environment.metrics
	let Path = in.spec.metrics.path
	let wanted = {
		if settings.kind == "Annotations" {"prometheus.io/scrape": "true", "prometheus.io/port": "\(number)", "prometheus.io/path": Path}
	}

	annotations: {for k, v in wanted if in.spec.annotations[k] == _|_ {(k): v}}
	problems: {
		if len(annotations) < len(wanted) {metrics: "sets the prometheus.io annotations itself; remove those under annotations"}
	}
	objects: {
		if settings.kind == "PodMonitor" {
			// Its status is optional, and most operators write none.
			monitor: health: healthy: "true"
			monitor: manifest: {
				_podMonitor
				metadata: {name: in.node.name, labels: settings.labels}
				spec: {selector: matchLabels: in.node.labels, podMetricsEndpoints: [{port: Port, path: Path}]}
			}
		}
	}
}

_podMonitor: {apiVersion: "monitoring.coreos.com/v1", kind: "PodMonitor"}

// The kind behind each value of an environment's metrics.kind that has one.
workloads: service: metricsKinds: PodMonitor: _podMonitor
