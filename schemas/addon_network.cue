package std

// This add-on writes one NetworkPolicy for each workload, job and in-cluster entry, from who calls whom in the claim. It
// admits these callers:
//
// - A workload that refers to `$(workers.cart.address)`, or to its host or a port, also by inheritance, reaches the ports of
//   `workers.cart`.
// - A workload that refers to an output of `infra.db`, or has `access` to it, reaches the ports of that entry's pods, or of
//   its companions'.
// - A workload with `dependsOn` reaches the ports of those nodes. The app's `dependsOn` also counts for what inherits from
//   the app, and for each migration.
// - A `Verify` job reaches the ports of the app and the workers, and of their canaries.
// - The namespace's Terraform runners reach the ports of a node that a module refers to or depends on.
// - The workloads of each claim in an entry's `shareWith` reach the ports of that entry. A claim that is taken out of
//   `shareWith` is cut off, even if its pods still use the entry.
// - Anyone reaches a port with `expose`, and a workload's own pods reach each other on any port.
// - If `manifests` call a workload, every pod of the namespace that belongs to no claim may call it.
//
// A policy's name ends in a digest of its rules, and policies add up. A release makes the new one before any pod changes.
// The old one stays until every workload is healthy at its wanted revision and its old pods have stopped, so it outlasts a
// rollback. This also holds for the NetworkPolicies of other add-ons. An old policy follows a port by its name or its
// number. If two releases change both while a caller that no longer refers to the port is still held, that caller's pods
// lose it.
//
// Turning the add-on on rolls no pod. Running pods are isolated once they all are at their wanted revision. Until then the
// claim is not Ready, and the node says `addOns waits for app before it isolates the pods that are running`. Turning it off
// removes the policies at once.
//
// An entry's policy selects the pods of its `Main` object. The policy of a retained entry goes when its claim is deleted. A
// type's own NetworkPolicy adds to these, and a rule in it that admits everyone is narrowed to the claim and those that it
// shares the entry with. So all of a claim's pods can reach its local bucket, which asks them for a key.
#NetworkPolicies: #AddOn & {
	#workload: _

	description: *"Each workload takes connections only from those that refer to it, or depend on it." | string

	// Each setting is a list of peers, as in a NetworkPolicy's `from`. An empty list admits nobody.
	settings: #settings
	// What an environment may put in `settings`. As a definition, it refuses a misspelt key.
	#settings: {
		// The ingress controllers or Gateways, which reach the ports that have a route.
		routes!: [...{...}]
		// Prometheus, which reaches the port of `metrics`, or of the `prometheus.io` annotations.
		metrics!: [...{...}]
		// Whoever else may reach the ports of every workload and entry. A route that an add-on makes does not count as the
		// workload's, so list its controller here.
		others?: [...{...}]
		// The addresses that calls from Liqo peers have. No policy reaches a pod on a peer, so without this a workload that
		// may leave the cluster is refused.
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
