package std

import (
	"strings"
	"list"
	"time"
)

// The template behind `app` and each entry of `workers`.
workloads: service: {
	#spec: #Service

	kinds: list.Concat([_podKinds, [
		{apiVersion: "apps/v1", kind: "Deployment"},
		{apiVersion: "v1", kind: "Service"},
		{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler"},
		{apiVersion: "policy/v1", kind: "PodDisruptionBudget"},
	]])

	input?: _
	if input != _|_ {
		let w = input.spec
		let Name = input.node.name
		let Ports = [if w.port != _|_ {http: {port: w.port, protocol: "TCP"}}, if w.ports != _|_ {w.ports}, {}][0]
		let tcp = [for n, p in Ports if p.protocol == "TCP" {n}]
		let usualPort = [if Ports.http != _|_ {"http"}, if len(Ports) == 1 for n, _ in Ports {n}, ""][0]
		let waves = [if w.rollout.waves != _|_ if len(w.rollout.waves) > 0 {w.rollout.waves}, [{name: "", placement: w.placement}]][0]
		let Leaves = len([for v in waves if v.placement.strategy != "Local" {v}]) > 0

		let NoSuchPort = "needs the name of one of this workload's TCP ports" + [if len(tcp) > 0 {": " + strings.Join(tcp, ", ")}, ", and it has none"][0]

		let probes = {for k, p in w.probes {(k): _probe & {spec: p, ports: Ports, usual: usualPort, noSuchPort: NoSuchPort}}}
		let Pod = _pod & {
			in:     input
			stem:   Name
			leaves: Leaves
			main: {
				if len(Ports) > 0 {ports: [for n, p in Ports {name: n, containerPort: p.port, protocol: p.protocol}]}
				for k, p in probes {"\(k)Probe": p.out}
				if w.probes.readiness == _|_ && len(tcp) > 0 {
					readinessProbe: tcpSocket: port: [if list.Contains(tcp, usualPort) {usualPort}, tcp[0]][0]
				}
			}
		}
		let Deployment = _deployment & {in: input, pod: Pod}

		output: objects:  Pod.objects
		output: problems: Pod.problems
		output: problems: {
			for k, p in probes if p.problem != "" {"probes.\(k)": p.problem}
			for a, p in Ports for b, q in Ports if a < b && p.port == q.port && p.protocol == q.protocol {
				"ports.\(b).port": "another port has that number"
			}
		}

		// The first wave keeps the workload's name, so that adding waves replaces no Deployment.
		for i, v in waves {
			output: objects: "deployment\(i)": role: "Main"
			output: objects: "deployment\(i)": manifest: (Deployment & {
				name: [if i == 0 {Name}, "\(Name)-\(v.name)"][0]
				track: [if i == 0 {"stable"}, "wave-\(v.name)"][0]
				placement: v.placement
			}).out & {
				if w.autoscaling == _|_ {spec: replicas: [if v.replicas != _|_ {v.replicas}, w.replicas][0]}
			}
		}
		if len(waves) > 1 {
			output: stages: [for i, v in waves if i < len(waves)-1 {
				name: "wave \(v.name)"
				except: [for j, _ in waves if j > i {"deployment\(j)"}]
			}]
			if w.autoscaling != _|_ {output: problems: autoscaling: "cannot be combined with rollout.waves; give each wave its replicas"}
		}

		if w.rollout.canary != _|_ {
			let base = [if w.autoscaling != _|_ {w.autoscaling.min}, w.replicas][0]
			let steps = [for s in w.rollout.canary {percent: s.percent, pods: div(base*s.percent+99, 100), pause: div(time.ParseDuration(s.pause), time.Second)}]
			output: stages: [for i, s in steps if s.pods > 0 {
				// A pod counts as available once it has been ready for minReadySeconds. A step
				// that adds no pod pauses by asking those that are there to last longer.
				let seconds = list.Sum([for j, t in steps if j <= i && t.pods == s.pods {t.pause}])
				name:         "canary step \(i+1) of \(len(steps)) (\(s.percent)%)"
				canary:       true
				pauseSeconds: seconds
				use: [for k, _ in Pod.objects {k}]
				objects: canary: role: "Passing"
				objects: canary: manifest: (Deployment & {name: Name + "-canary", track: "canary", placement: w.placement, pause: seconds}).out & {
					spec: {replicas: s.pods, minReadySeconds: seconds}
				}
			}]
			for i, s in steps if i > 0 if s.percent <= steps[i-1].percent {
				output: problems: "rollout.canary.\(i).percent": "must be above the step before"
			}
			if w.rollout.strategy == "Recreate" {
				output: problems: "rollout.canary": "runs two versions at once, which the Recreate strategy forbids"
			}
		}

		if len(Ports) > 0 {
			output: objects: service: manifest: {
				apiVersion: "v1"
				kind:       "Service"
				metadata: name: Name
				if Leaves {metadata: annotations: "liqo.io/allow-reflection": "true"}
				spec: selector: input.node.labels
				spec: ports: [for n, p in Ports {p, name: n, targetPort: n}]
			}
		}

		for key, r in w.routes {
			let Port = [if r.port != _|_ {r.port}, usualPort][0]
			if list.Contains(tcp, Port) {
				output: objects: "route-\(key)": manifest: (_route & {
					name:     "\(Name)-\(key)"
					service:  Name
					port:     Ports[Port].port
					route:    r
					settings: input.environment.routes
				}).out
			}
			if r.annotations["kubernetes.io/ingress.class"] != _|_ && input.environment.routes.className != _|_ {
				output: problems: "routes.\(key).annotations": "cannot choose the Ingress class, which the environment sets"
			}
			if !list.Contains(tcp, Port) {output: problems: "routes.\(key).port": NoSuchPort}
		}

		if w.autoscaling != _|_ {
			let scaler = _autoscaler & {name: Name, workload: w}
			output: objects: autoscaler: manifest: scaler.out
			output: problems: scaler.problems
		}

		if w.disruptionBudget != _|_ {
			output: objects: budget: manifest: {
				apiVersion: "policy/v1"
				kind:       "PodDisruptionBudget"
				metadata: name: Name
				spec: {w.disruptionBudget, selector: matchLabels: input.node.labels}
			}
		}
	}
}

_deployment: {
	in:        _
	pod:       _
	placement: _
	name:      string
	// Keeps the Deployments of one workload from selecting each other's pods.
	track: string
	pause: *0 | int

	let w = in.spec
	let Name = name
	let Placement = placement
	let own = {"platform.purlin.dev/track": track}
	out: {
		apiVersion: "apps/v1"
		kind:       "Deployment"
		// The finalizer keeps the Deployment, and so what it uses, until its pods are gone.
		metadata: {name: Name, finalizers: ["foregroundDeletion"]}
		spec: {
			selector: matchLabels: in.node.labels & own
			progressDeadlineSeconds: div(time.ParseDuration(w.rollout.deadline), time.Second) + pause + 1
			// Both forms are spelt out: a defaulted rollingUpdate would block a change to Recreate.
			strategy: type: w.rollout.strategy
			if w.rollout.strategy == "RollingUpdate" {strategy: rollingUpdate: {maxSurge: "25%", maxUnavailable: 0}}
			template: metadata: labels: pod.labels & own
			if len(pod.annotations) > 0 {template: metadata: annotations: pod.annotations}
			template: spec: pod.spec & (_placed & {placement: Placement, from: in}).out
			if len(w.spread) > 0 {
				template: spec: topologySpreadConstraints: [
					for over, key in {Zone: "topology.kubernetes.io/zone", Node: "kubernetes.io/hostname"} if list.Contains(w.spread, over) {
						maxSkew:           1
						topologyKey:       key
						whenUnsatisfiable: "ScheduleAnyway"
						labelSelector: matchLabels: in.node.labels
					},
				]
			}
		}
	}
}

_probe: {
	spec:       _
	ports:      _
	usual:      string
	noSuchPort: string

	let Port = [if spec.port != _|_ {spec.port}, usual][0]
	let known = ports[Port] != _|_
	problem: [if spec.command == _|_ && !known {noSuchPort}, if spec.command != _|_ if len(spec.command) == 0 {"has an empty command"}, ""][0]
	out: {
		for k, v in spec if k =~ "(Seconds|Threshold)$" {(k): v}
		if spec.command != _|_ {exec: command: spec.command}
		if spec.path != _|_ {httpGet: {path: spec.path, port: Port}}
		if spec.grpc != _|_ && known {grpc: port: ports[Port].port}
		if spec.command == _|_ && spec.path == _|_ && spec.grpc == _|_ {tcpSocket: port: Port}
	}
}

_autoscaler: {
	name:     string
	workload: _

	let Name = name
	let a = workload.autoscaling
	let targets = {
		if a.cpu != _|_ {cpu: a.cpu}
		if a.memory != _|_ {memory: a.memory}
		if a.cpu == _|_ && a.memory == _|_ {cpu: 80}
	}
	out: {
		apiVersion: "autoscaling/v2"
		kind:       "HorizontalPodAutoscaler"
		metadata: name: Name
		spec: {
			scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: Name}
			minReplicas: a.min
			maxReplicas: a.max
			metrics: [for r, percent in targets {
				type: "Resource"
				resource: {name: r, target: {type: "Utilization", averageUtilization: percent}}
			}]
		}
	}
	problems: {
		if a.max < a.min {"autoscaling.max": "is below min"}
		for r, _ in targets if workload.resources.requests[r] == _|_ && workload.resources.limits[r] == _|_ {
			"autoscaling.\(r)": "needs resources.requests.\(r), of which it is a percentage"
		}
	}
}
