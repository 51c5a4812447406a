package std

types: {
	// Any Terraform module from a source that the environment opens to claims.
	module: _needsTerraform & {
		#params: {
			// The source's name in the environment.
			source!: string @format(name)
			// The module's folder in it. Naming another module needs approval. A module whose plans are never empty is
			// applied once in each runner.interval of the environment.
			path!: string @format(relativePath)
			// The module's variables. Wire others through `inputs`.
			variables: {[string]: _} @keys(identifier)
			// The outputs that other entries may refer to.
			outputs: {[string]: {
				// The module's name for it, if that differs.
				name?: string @format(identifier)
				// Keep it out of everything but Secrets. Set it if the module does, since plain outputs show in the status. An
				// output that the module's plan marks sensitive is treated so anyway, but only a declared one can be wired to
				// inputs, and an entry that only observes has no plan. purlin plan reports a mismatch.
				sensitive: *false | bool
			}} @keys(identifier)
			// Manage only these resource addresses, and leave the rest of the module alone.
			targets?: [...string] @format(address)
			// The resources that hold no data, by type or by address, with or without instance keys. A plan may delete or replace
			// these without approval.
			stateless?: [...string] @format(address)
		}
		if #params.stateless != _|_ {stateless: #params.stateless}
		outputs: {for k, o in #params.outputs {(k): o}}
		vars: {for k, v in #params.variables {(k): v}}
		if #params.source != _|_ && #params.path != _|_ {
			module: {
				source: #params.source
				path:   #params.path
				chosen: true
				if #params.targets != _|_ {targets: #params.targets}
			}
		}
	}
}

types: {
	// A Liqo peering with another cluster, healthy once it is ready. The provider cannot update a peering, so a change to
	// context, networking or wait replaces it, after approval.
	peering: {
		#node: _
		#params: {
			// The Secret that holds the remote cluster's kubeconfig.
			kubeconfigSecret!: string @format(secretName)
			// The key in that Secret.
			kubeconfigKey: *"kubeconfig" | string
			// The context that must be current in that kubeconfig, or the plan fails. The provider passes no context to liqoctl,
			// so this cannot select one.
			context?: string @var()
			// With false, Liqo makes no tunnel, and the pods of the two clusters must already reach each other.
			networking?: bool @var()
			// How long to wait for the peering.
			wait: *"10m" | string @var(timeout) @format(duration)
		}
		restricted: true
		outputs: {
			// The state of the peering.
			status: {}
		}
		replaces: {kubeconfigSecret: "Approve", context: "Approve", networking: "Approve", wait: "Approve"}
		module: {
			source: "purlin-modules"
			path:   "peering"
			if #params.kubeconfigSecret != _|_ {
				files: remote_kubeconfig: {secret: #params.kubeconfigSecret, key: #params.kubeconfigKey}
			}
		}
		vars: {name: #node.cloudName, remote_kubeconfig_path: "remote_kubeconfig"}
	}
}
