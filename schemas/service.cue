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
		{apiVersion: "apps/v1", kind: "StatefulSet"},
		{apiVersion: "v1", kind: "Service"},
		{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler"},
		{apiVersion: "policy/v1", kind: "PodDisruptionBudget"},
	]])

	input?: #PodInput
	if input != _|_ {
		let w = input.spec
		let Name = input.node.name
		let Ports = [if w.port != _|_ {http: {port: w.port, protocol: "TCP"}}, if w.ports != _|_ {w.ports}, {}][0]
		let servicePorts = {for n, p in Ports {(n): [if p.servicePort != _|_ {p.servicePort}, p.port][0]}}
		let tcp = [for n, p in Ports if p.protocol == "TCP" {n}]
		let usualPort = [if Ports.http != _|_ {"http"}, if len(Ports) == 1 for n, _ in Ports {n}, ""][0]
		let waves = [if w.rollout.waves != _|_ if len(w.rollout.waves) > 0 {w.rollout.waves}, [{name: "", placement: w.placement}]][0]
		let Leaves = len([for v in waves if v.placement.strategy != "Local" {v}]) > 0

		let NoSuchPort = "needs the name of one of this workload's TCP ports" + [if len(tcp) > 0 {": " + strings.Join(tcp, ", ")}, ", and it has none"][0]

		// Rounded up to seconds. Where the claim does not say, the composer adds the default.
		let Drain = [if w.rollout.drain != _|_ {div(time.ParseDuration(w.rollout.drain)+time.Second-1, time.Second)}, 0][0]

		let probes = {for k, p in w.probes {(k): _probe & {spec: p, ports: Ports, usual: usualPort, noSuchPort: NoSuchPort}}}
		let hooks = {if w.lifecycle != _|_ for k, h in w.lifecycle {(k): _probe & {spec: h, ports: Ports, usual: usualPort, noSuchPort: NoSuchPort}}}
		let MetricsPort = [if w.metrics.port != _|_ {w.metrics.port}, usualPort][0]
		let scraped = [if w.metrics != _|_ if list.Contains(tcp, MetricsPort) {_scraped & {in: input, port: MetricsPort, number: Ports[MetricsPort].port}}]
		let Pod = _pod & {
			in:     input
			stem:   Name
			leaves: Leaves
			drain:  Drain
			for s in scraped {annotations: s.annotations}
			main: {
				if Drain > 0 && hooks.preStop == _|_ {lifecycle: preStop: sleep: seconds: Drain}
				for k, h in hooks {lifecycle: (k): h.out}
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
			for k, h in hooks if h.problem != "" {"lifecycle.\(k)": h.problem}
			for k, h in hooks if h.spec.command != _|_ && h.spec.port != _|_ {"lifecycle.\(k).port": "applies only with a path"}
			if hooks.preStop != _|_ if Drain > 0 || w.rollout.drain == _|_ && len(Ports) > 0 && w.rollout.strategy != "Recreate" {
				"lifecycle.preStop": "takes the place of rollout.drain; set that to 0s, and have the hook wait a few seconds itself, so that no request is dropped"
			}
			if w.metrics != _|_ && len(scraped) == 0 {"metrics.port": NoSuchPort}
			for s in scraped {s.problems}
			if w.rollout.maxSurge != _|_ || w.rollout.maxUnavailable != _|_ {
				(_pace & {rollout: w.rollout, counts: [for v in waves {[if w.autoscaling != _|_ {w.autoscaling.min}, if v.replicas != _|_ {v.replicas}, w.replicas][0]}]}).problems
			}
			for k, p in w.probes if p.command != _|_ && p.port != _|_ {"probes.\(k).port": "has no effect beside command; remove one of the two"}
			for k, r in w.routes if !r.tls && r.tlsSecret != _|_ {"routes.\(k).tlsSecret": "has no effect with tls: false; remove one of the two"}
			for i, v in waves if v.replicas != _|_ && w.autoscaling != _|_ && len(waves) == 1 {
				"rollout.waves.\(i).replicas": "has no effect beside autoscaling; remove one of the two"
			}
			for same in {for n, p in Ports {"\(p.protocol)/\(p.port)": (n): true}} if len(same) > 1 {
				for i, n in [for n, _ in same {n}] if i > 0 {"ports.\(n).port": "another port has that number"}
			}
			for same in {for n, p in Ports {"\(p.protocol)/\(servicePorts[n])": (n): true}} if len(same) > 1 {
				let names = [for n, _ in same {n}]
				for b in names if Ports[b].port != Ports[names[0]].port {
					"ports.\([if Ports[b].servicePort != _|_ {b}, names[0]][0]).servicePort": "the Service offers another port on that number; give one of them another servicePort"
				}
			}
		}

		let Stateful = len([for _, v in w.volumes if v.perPod != _|_ {v}]) > 0
		if Stateful {
			output: objects: (_stateful & {
				perPod: Pod.volumes.perPod
				deployment: (Deployment & {name: Name, track: "stateful", placement: w.placement}).out & {
					if w.autoscaling == _|_ {spec: replicas: w.replicas}
				}
			}).objects
		}

		// The first wave keeps the workload's name, so that adding waves replaces no Deployment.
		for i, v in waves if !Stateful {
			output: objects: "deployment\(i)": role: "Main"
			if i > 0 {output: objects: "deployment\(i)": like: {object: "deployment0", except: _placedFields}}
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
				objects: canary: {role: "Passing", like: object: "deployment0"}
				objects: canary: manifest: (Deployment & {name: Name + "-canary", track: "canary", placement: w.placement, pause: seconds}).out & {
					spec: {replicas: s.pods, minReadySeconds: seconds}
				}
				if input.verified != _|_ && len(Ports) > 0 {
					objects: "canary-service": role: "Passing"
					objects: "canary-service": manifest: {
						apiVersion: "v1"
						kind:       "Service"
						metadata: name: Name + "-canary"
						spec: selector: input.node.labels & {"platform.purlin.dev/track": "canary"}
						spec: ports: offered
					}
				}
			}]
			for i, s in steps if i > 0 if s.percent <= steps[i-1].percent {
				output: problems: "rollout.canary.\(i).percent": "must be above the step before"
			}
			if w.rollout.strategy == "Recreate" {
				output: problems: "rollout.canary": "runs two versions at once, which the Recreate strategy forbids"
			}
		}

		for s in scraped {output: objects: s.objects}

		let offered = [for n, p in Ports {
			name:       n
			port:       servicePorts[n]
			targetPort: n
			protocol:   p.protocol
			if p.appProtocol != _|_ {appProtocol: p.appProtocol}
		}]
		for v, _ in {for _, p in Ports if p.expose != _|_ {(p.expose): true}} {
			let Exposed = [for p in offered if Ports[p.name].expose != _|_ if Ports[p.name].expose == v {p}]
			if input.environment.expose[v] != _|_ {
				output: objects: "service-\(strings.ToLower(v))": (_exposed & {in: input, visibility: v, ports: Exposed}).out
			}
			if input.environment.expose[v] == _|_ {
				output: problems: "ports.\(Exposed[0].name).expose": "cannot be \(v), since environment \(input.environment.name) has no expose.\(v); use a route, or ask the platform team"
			}
		}
		if len(Ports) > 0 {
			output: objects: service: manifest: {
				apiVersion: "v1"
				kind:       "Service"
				metadata: name: Name
				if Leaves {metadata: annotations: "liqo.io/allow-reflection": "true"}
				spec: selector: input.node.labels
				spec: ports:    offered
			}
		}

		for key, r in w.routes {
			let Port = [if r.port != _|_ {r.port}, usualPort][0]
			let Settings = _routeSettings & {route: r, environment: input.environment}
			for k, why in Settings.problems {output: problems: "routes.\(key).\(k)": why}
			if list.Contains(tcp, Port) {
				output: objects: "route-\(key)": manifest: (_route & {
					name:     "\(Name)-\(key)"
					service:  Name
					port:     servicePorts[Port]
					route:    r
					settings: Settings.out
				}).out
			}
			if r.annotations["kubernetes.io/ingress.class"] != _|_ && Settings.out.className != _|_ {
				output: problems: "routes.\(key).annotations": "cannot choose the Ingress class, which the environment sets"
			}
			if !list.Contains(tcp, Port) {output: problems: "routes.\(key).port": NoSuchPort}
		}

		if w.autoscaling != _|_ {
			let scaler = _autoscaler & {name: Name, workload: w, if Stateful {scales: "StatefulSet"}}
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
			if w.rollout.strategy == "RollingUpdate" {
				strategy: rollingUpdate: {
					maxSurge: [if w.rollout.maxSurge != _|_ {w.rollout.maxSurge}, "25%"][0]
					maxUnavailable: [if w.rollout.maxUnavailable != _|_ {w.rollout.maxUnavailable}, 0][0]
				}
			}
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
	scales:   *"Deployment" | "StatefulSet"

	let Name = name
	let a = workload.autoscaling
	let custom = [if a.metrics != _|_ {a.metrics}, {}][0]
	let targets = {
		if a.cpu != _|_ {cpu: a.cpu}
		if a.memory != _|_ {memory: a.memory}
		if a.cpu == _|_ && a.memory == _|_ && len(custom) == 0 {cpu: 80}
	}
	out: {
		apiVersion: "autoscaling/v2"
		kind:       "HorizontalPodAutoscaler"
		metadata: name: Name
		spec: {
			scaleTargetRef: {apiVersion: "apps/v1", kind: scales, name: Name}
			minReplicas: a.min
			maxReplicas: a.max
			metrics: [for r, percent in targets {
				type: "Resource"
				resource: {name: r, target: {type: "Utilization", averageUtilization: percent}}
			}, for key, m in custom {
				type: m.type
				(strings.ToLower(m.type)): {
					metric: name: [if m.name != _|_ {m.name}, key][0]
					if m.matchLabels != _|_ {metric: selector: matchLabels: m.matchLabels}
					if m.averageValue != _|_ {target: {type: "AverageValue", averageValue: "\(m.averageValue)"}}
					if m.value != _|_ {target: {type: "Value", value: "\(m.value)"}}
				}
			}]
		}
	}
	problems: {
		if a.max < a.min {"autoscaling.max": "is below min"}
		for key, m in custom if m.type == "Pods" && m.value != _|_ {
			"autoscaling.metrics.\(key).value": "applies only to an External metric; use averageValue"
		}
		for r, _ in targets if workload.resources.requests[r] == _|_ && workload.resources.limits[r] == _|_ {
			"autoscaling.\(r)": "needs resources.requests.\(r), of which it is a percentage"
		}
	}
}
