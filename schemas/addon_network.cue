package std

// An add-on that writes a NetworkPolicy for each workload, from who calls whom.
#NetworkPolicies: #AddOn & {
	#workload: _

	description: *"Each workload takes connections only from those that refer to it, or depend on it." | string

	// Each is a list of peers, as in a NetworkPolicy's `from`. An empty one admits nobody.
	// As a definition, it refuses a misspelt key.
	settings: #settings
	#settings: {
		// The ingress controllers or Gateways, which reach the ports that have a route.
		routes!: [...{...}]
		// Prometheus, which reaches the ports that have metrics.
		metrics!: [...{...}]
		// Whoever else may reach every port that a workload declares.
		others?: [...{...}]
		// Where calls from Liqo peers come from. No policy reaches a pod there, so without it no pod may leave.
		liqoPeers?: [...{...}]
	}

	sections: ["app", "workers", "jobs", "infra"]
	kinds: [{apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"}]

	let w = #workload
	let claimLabel = "platform.purlin.dev/claim"
	let callers = [for c in w.callers {(_peer & {caller: c, home: w.namespace}).out}]
	let Others = [if settings.others != _|_ for p in settings.others {p}]
	let LiqoPeers = [if settings.liqoPeers != _|_ for p in settings.liqoPeers {p}]
	let callsFromAfar = len([for c in w.callers if c.leaves {c}]) > 0

	// A rule with no peer, or with no port, would admit all.
	let rules = [
		{from: [for p in callers {p}, for p in Others {p}, if callsFromAfar for p in LiqoPeers {p}], ports: w.ports},
		{from: settings.routes, ports: [for p in w.ports if p.routed {p}]},
		{from: settings.metrics, ports: [for p in w.ports if p.scraped {p}]},
	]
	let exposed = [for p in w.ports if p.exposed {p}]

	objects: policy: manifest: {
		apiVersion: "networking.k8s.io/v1"
		kind:       "NetworkPolicy"
		metadata: name: w.name
		spec: {
			podSelector: matchLabels: w.selector
			policyTypes: ["Ingress"]
			ingress: [
				// Replicas form their clusters on ports that no Service has.
				{from: [(_peer & {caller: w, home: w.namespace}).out]},
				for r in rules if len(r.from) > 0 && len(r.ports) > 0 {
					from: r.from
					ports: (_policyPorts & {of: r.ports}).out
				},
				// A load balancer may keep the client's address.
				if len(exposed) > 0 {ports: (_policyPorts & {of: exposed}).out},
			]
		}
	}

	// Policies add up, so a type's own must not admit everyone. It is released with its entry, which may wait
	// for an approval, so it names the whole claim and stays the same as the claim's workloads change.
	if len([for p in w.ports if p.routed || p.exposed || p.scraped {p}]) == 0 {
		narrowTo: [
			{podSelector: matchLabels: (claimLabel): w.claim},
			if w.selector[claimLabel] == _|_ {(_peer & {caller: w, home: w.namespace}).out},
			for i, c in w.callers if c.selector["platform.purlin.dev/node"] == _|_ {callers[i]},
			for p in Others {p},
			for p in LiqoPeers {p},
		]
	}

	if w.leaves && settings.liqoPeers == _|_ {
		problems: placement: "lets pods run on a peer, where no NetworkPolicy reaches them; make it Local, or ask the platform team to set liqoPeers"
	}
}

// _peer selects a caller's pods. A claim may give its pods any label but Purlin's own, so it cannot pass for another's.
_peer: {
	caller: _
	home:   string

	out: podSelector: {
		if len(caller.selector) > 0 {matchLabels: caller.selector}
		if caller.selector["platform.purlin.dev/claim"] == _|_ {matchExpressions: [{key: "platform.purlin.dev/claim", operator: "DoesNotExist"}]}
	}
	if caller.namespace != home {out: namespaceSelector: matchLabels: "kubernetes.io/metadata.name": caller.namespace}
}

// _policyPorts lists each port by its number and by its name. A release keeps one of the two, so
// the policy of either revision admits its callers to the pods of both.
_policyPorts: {
	of: _
	out: [for p in of for id in ["port", "name"] if p[id] != _|_ {port: p[id], protocol: p.protocol}]
}
