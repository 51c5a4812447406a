package std

types: {
	// A generated secret, such as a signing key. It is made once, and is retained like any data.
	random: {
		#node: _
		#params: {
			#Random

			// Raise it to get a new value. Nothing else changes the value, and a new length or alphabet is refused without it.
			version: *1 | int & >=1 & <=1000000
		}
		kinds: [{apiVersion: "v1", kind: "Secret"}]
		objects: secret: {
			role: "Main"
			generate: value: {length: #params.length, alphabet: #params.alphabet}
			manifest: {apiVersion: "v1", kind: "Secret", metadata: name: "\(#node.name)-v\(#params.version)"}
		}
		outputs: {
			// The secret.
			value: {sensitive: true, value: "$(object.secret.value)"}
		}
	}
}

#Random: {
	// How many characters it has.
	length: *32 | int & >=8 & <=4096
	// What they are drawn from. Hex is in lower case, and Base64 decodes if the length is a multiple of 4.
	alphabet: *"Alphanumeric" | "Hex" | "Base64"
}

types: {
	// A PersistentVolumeClaim, for workloads and jobs to mount.
	volume: {
		#node: _
		#params: {
			// How much it holds, such as 20Gi. It may grow, if its class allows that, and never shrinks.
			size!: string @format(storage)
			// Its StorageClass. Defaults to the cluster's. It cannot change. If the class binds a volume only for a pod, the entry
			// is Ready at once, with the reason Unbound.
			storageClass?: string @format(objectName)
			// Who can mount it at once: one node, one pod, or many nodes. It cannot change. With ReadWriteOnce, a workload that
			// mounts it has one pod and the strategy Recreate, and other workloads and jobs that mount it run on the same node.
			// With ReadWriteOncePod, only one workload or job may mount it. With either, a workload that is renamed, or takes the
			// volume from another, starts once the old pods have stopped. If those must stay until it has started, the edit is
			// refused: take the volume from them in an edit of its own.
			accessMode: *"ReadWriteOnce" | "ReadWriteOncePod" | "ReadWriteMany"
		}
		let Name = [if #node.importId != _|_ {#node.importId}, #node.name][0]
		kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
		if #params.size != _|_ {
			objects: volume: {
				role: "Main"
				manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: Name, spec: (_volumeSpec & {from: #params}).out}
			}
		}
		outputs: {
			// The name of the PersistentVolumeClaim.
			claimName: value: Name
			// Its access mode.
			accessMode: value: #params.accessMode
		}
	}
}
