package std

// #Identity is workloads.identity: the implied node that grants each workload its `access`. Like a type, it has
// a module or objects. With `objects: {}` it makes nothing, for grants that are made outside Purlin.
#Identity: {
	#Type

	#params: {
		// The workloads that have access, by a key such as app or workers-mail. Each has
		// service_account, the name of its ServiceAccount, and statements, a list of what it may do.
		roles: {[string]: _} @var()
		// The same, flat: a statement for each workload and resource, with workload and service_account
		// beside its own fields. A key is a digest that stays for as long as its grant, to name an object by.
		grants: {[string]: _}
	}

	// What each workload gets, by the keys of roles.
	accounts: [string]: #Account
}

// What ties a workload's pods to its role. In annotations and env, $(self.<output>) is an output
// of the identity, and $(self.<output>.<key>) is one entry of a module's map.
#Account: {
	// Those of its ServiceAccount. A new value rolls the pods.
	annotations?: [string]: string
	// Labels for its pods.
	podLabels?: [string]: string
	// Variables for each of its containers, unless it sets them itself.
	env?: [=~"^[A-Za-z_]\\w*$"]: string
	// True if it also works on a Liqo peer: it needs only what is in the pod, such as env or a projected
	// token, and nothing of the node. Without this, a workload with access cannot leave the cluster.
	onPeers?: bool
}
