package std

#Environment: {
	// What every workload gets, by name. A claim that sets what an add-on sets is refused.
	addOns?: [string]: #AddOn
}

// An add-on gives something to every workload of an environment: the app, each worker, job and CronJob, and their canaries,
// waves and StatefulSets. It is evaluated once for each workload, and may read `#workload` and `#env`. A mistake in it is
// reported with its place in the catalog, in most cases when the catalog is loaded.
//
// It is applied after the claim's `podPatch`. A claim is refused if:
//
// - Its `labels`, `annotations` or `env` give one of the add-on's another value.
// - One of its sidecars, init containers, volumes, workers or jobs takes the name of the add-on's sidecar or volume.
// - Its `volumes` or `files` mount something at or below a path in `mounts`.
// - One of its `ports` takes the name or the number of a sidecar's port.
// - Its `pool`, `spread` or `podPatch` contradicts `podSpec`, patches the sidecar, or mounts the add-on's volume.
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
	// The sections of a claim that it applies to. With `infra`, it also reaches each entry whose type makes labelled pods,
	// such as a local database, or a pooler among a module's companions.
	sections: *["app", "workers", "jobs"] | [..."app" | "workers" | "jobs" | "infra"]
	// Whether a claim may have `manifests`. Every add-on of the environment must allow them. Flux applies them as they are,
	// so their pods do not get the add-on, and they could undo it.
	manifests: *"Refuse" | "Allow"
	// Whatever an add-on leaves to the environment that uses it.
	settings?: {...}
	// More reasons to refuse the workload, by the dotted path of one of its fields, as in `if #workload.leaves {problems:
	// placement: "must be Local"}`.
	problems?: [string]: string

	// Labels for the pods.
	labels?: [string]: string
	// Annotations for the pods.
	annotations?: [string]: string
	// Containers as Kubernetes has them. Each runs as a restartable init container, so it starts before the claim's own and
	// does not keep a Job from ending. Unless it says otherwise, it drops all capabilities and cannot escalate its
	// privileges.
	sidecars?: [string]: {...}
	// With these fields of a `podPatch`, a claim could stop a sidecar or send its traffic elsewhere. If the add-on has a
	// sidecar, those that are not listed here are refused.
	allowPatch?: [..."dnsConfig" | "hostAliases" | "shareProcessNamespace"]
	// Volumes as Kubernetes has them, by name.
	volumes?: [string]: {...}
	// Variables for each of the workload's own containers.
	env?: [string]: string
	// The paths at which the workload's own containers see this add-on's volumes, by volume.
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

	// Objects in the claim's namespace. They form the node `addOns`, which the workloads wait for, so they cannot refer to
	// outputs. An object that is no longer given stays until the old pods have stopped.
	objects?: [string]: {
		// The object, without `metadata.namespace`. A NetworkPolicy's name gets a digest of its spec.
		manifest: {...}
		// Makes an immutable Secret or ConfigMap, which sidecars and volumes call `$(object.<key>)`. It is released with the
		// pods, and a change to it rolls them.
		named?: "Content"
		// CEL expressions over the object, which they call `self`. Without them, the usual rule of its kind holds. Write
		// `healthy: "true"` if its status depends on the pods.
		health?: {healthy: string, failed?: string}
	}
	// Every kind that `objects` can hold, from which Crossplane's rights are generated.
	kinds: [...#Kind]
	// The `from` of each ingress rule that has none, in the NetworkPolicies of the workload's own template or type.
	narrowTo?: [...{...}]
}

// What an add-on knows of a workload. Each struct is open, so that a later composer can add a field.
#Workload: {
	// The claim's name.
	claim: *"claim" | string
	// The claim's namespace.
	namespace: *"namespace" | string
	// The node's id, such as `workers.mail`.
	id: *"app" | string
	// The first part of the id.
	section: *"app" | string
	// The second part of the id. The app's is `app`.
	key: *"app" | string
	// The kind of its main object.
	kind: *"Deployment" | string
	// The name of its main object.
	name: *"name" | string
	// Labels that all its pods have, canaries and waves among them, and no others.
	selector: [string]: string
	// Whether any of its pods may run on a Liqo peer.
	leaves: *false | bool
	// The ports that its pods listen on.
	ports: [...{
		// The port's number.
		port!: int
		// Its protocol.
		protocol!: string
		// Its name.
		name?: string
		// Whether a route leads to it.
		routed!: bool
		// Whether a load balancer publishes it.
		exposed!: bool
		// Whether Prometheus scrapes it.
		scraped!: bool
		...
	}]
	// The pods that call it.
	callers: [...{
		// A node of this claim or, for an entry, an item of its shareWith.
		id!: string
		// Their namespace.
		namespace!: string
		// Their labels. It is empty if Purlin does not make the pods, as with manifests.
		selector!: [string]: string
		// Whether any of them may run on a Liqo peer.
		leaves!: bool
		...
	}]
	...
}
