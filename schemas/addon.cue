package std

#Environment: {
	// What every workload gets, by name. A claim that sets what an add-on sets is refused.
	addOns?: [string]: #AddOn
}

// An add-on is evaluated once for each workload, and may read #workload and #env.
#AddOn: {
	// The workload. Declare `#workload: _` in an add-on to use it.
	#workload: #Workload

	// The claim's environment: its name and values. Declare `#env: _` in an add-on to use it.
	#env: {
		name: *"" | string
		values: {...}
	}

	// What `purlin catalog docs` tells app teams about it.
	description?: string
	// The sections of a claim that it applies to. In infra, those are the entries that have pods of their own.
	sections: *["app", "workers", "jobs"] | [..."app" | "workers" | "jobs" | "infra"]
	// Flux applies `manifests` as they are, so their pods do not get the add-on, and they could undo it.
	manifests: *"Refuse" | "Allow"
	// Whatever an add-on leaves to the environment that uses it.
	settings?: {...}
	// Reasons to refuse the workload, by the dotted path of one of its fields.
	problems?: [string]: string

	// For the pods.
	labels?: [string]:      string
	annotations?: [string]: string
	// Containers as Kubernetes has them, by name. They start before all others, and do not keep a Job from ending.
	sidecars?: [string]: {...}
	// With these fields of a podPatch, a claim could stop a sidecar or send its traffic elsewhere. Those not listed are refused.
	allowPatch?: [..."dnsConfig" | "hostAliases" | "shareProcessNamespace"]
	// Volumes as Kubernetes has them, by name.
	volumes?: [string]: {...}
	// For each of the workload's own containers: variables, and the paths at which they see this add-on's volumes.
	env?: [string]:    string
	mounts?: [string]: string
	// Added to the pod's own. A pod must meet its own rules and these.
	podSpec?: {
		nodeSelector?: [string]: string
		tolerations?: [...{...}]
		affinity?: {...}
		topologySpreadConstraints?: [...{...}]
		priorityClassName?: string
		runtimeClassName?:  string
		imagePullSecrets?: [...{...}]
		shareProcessNamespace?: bool
	}

	// Objects in the claim's namespace. They are healthy before the workload is released, and stay until no pod needs them.
	objects?: [string]: {
		// Leave out metadata.namespace. A NetworkPolicy's name gets a digest of its spec.
		manifest: {...}
		// An immutable Secret or ConfigMap, which sidecars and volumes call $(object.<key>). A change to it rolls the pods.
		named?: "Content"
		// CEL expressions over the object, as `self`. Without them the kind's usual rule holds.
		health?: {healthy: string, failed?: string}
	}
	// Every kind that `objects` can hold, from which Crossplane's rights are generated.
	kinds: [...#Kind]
	// The `from` of each ingress rule that has none, in the NetworkPolicies of the workload's own template or type.
	narrowTo?: [...{...}]
}

// What an add-on knows of a workload. Each struct is open, so that a later composer can add a field.
#Workload: {
	// The claim's name and namespace.
	claim:     *"claim" | string
	namespace: *"namespace" | string
	// The node's id, such as workers.mail, and the two parts of that.
	id:      *"app" | string
	section: *"app" | string
	key:     *"app" | string
	// The kind and the name of its main object.
	kind: *"Deployment" | string
	name: *"name" | string
	// Labels that all its pods have, canaries and waves among them, and no others.
	selector: [string]: string
	// Whether any of its pods may run on a Liqo peer.
	leaves: *false | bool
	// The ports that its pods listen on.
	ports: [...{
		port!:     int
		protocol!: string
		name?:     string
		// Whether a route leads to it, a load balancer publishes it, or Prometheus scrapes it.
		routed!:  bool
		exposed!: bool
		scraped!: bool
		...
	}]
	// The pods that call it.
	callers: [...{
		// A node of this claim or, for an entry, an item of its shareWith.
		id!:        string
		namespace!: string
		// Their labels. It is empty if Purlin does not make the pods, as with manifests.
		selector!: [string]: string
		leaves!: bool
		...
	}]
	...
}
