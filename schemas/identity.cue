package std

// The identity, `workloads.identity`, is the node that grants each workload its `access`. It is a #Type whose parameters
// Purlin fills, and it also says what each workload gets. It has a module or objects, and no `companions`. It may read
// `#env`, and so differ by environment.
//
// A module must grant what is in `roles` and no more, because Purlin puts the old statements there beside the new ones while
// pods roll. Key each resource by what it grants, and never by its place in a list.
//
// With objects, Purlin keeps those that are no longer wanted while pods roll, and the items that have left a list. It cannot
// merge text. So it refuses an identity in which one more grant would overwrite a field, as with a whole policy in one
// string.
//
// With `objects: {}` there is no `identity` node. Each workload still has a ServiceAccount of its own, and waits for the
// entries that it names.
//
// A claim that runs can change to or from an identity of nothing. A change between a module and objects is refused until the
// claim's `access` has been removed.
#Identity: {
	#Type

	// What Purlin gives it.
	#params: {
		// The workloads that have access, by a key such as `app` or `workers-mail`. Each has `service_account`, the name of
		// its ServiceAccount, and `statements`, a list of what it may do. A module gets this as the variable `roles`.
		roles: {[string]: _} @var()
		// The same as a flat map: one statement for each workload and resource, with `workload` and `service_account` beside
		// its own fields. Each key is a digest that stays for as long as its grant does, so you can name an object by it.
		grants: {[string]: _}
	}

	// What each workload gets, by the keys of roles.
	accounts: [string]: #Account
}

// An account ties a workload's pods to its role. In `annotations` and `env`, `$(self.<output>)` is an output of the
// identity, and `$(self.<output>.<key>)` is one entry of a module's map. A sensitive output can go only in `env`.
#Account: {
	// Annotations for the workload's ServiceAccount. A new value rolls the pods.
	annotations?: [string]: string
	// Labels for its pods.
	podLabels?: [string]: string
	// Variables for each of its containers, unless it sets them itself.
	env?: [=~"^[A-Za-z_]\\w*$"]: string
	// True if it also works on a Liqo peer: it needs only what is in the pod, such as env or a projected
	// token, and nothing of the node. Without this, a workload with access cannot leave the cluster.
	onPeers?: bool
}
