package std

// The template behind each entry of `manifests`.
workloads: manifests: {
	// Manifests that a team keeps itself, applied by a Flux Kustomization.
	#spec: {
		// The Flux source that holds them, in this namespace.
		sourceRef!: {
			// The source's kind.
			kind: *"GitRepository" | "OCIRepository" | "Bucket"
			// The source's name.
			name!: string @format(objectName)
		}
		// The folder in it.
		path: *"./" | string @format(relativePath)
		// Values for ${NAME} in the manifests. Plain outputs only.
		substitute: {[string]: string} @refs() @keys(variable)
		// Ids of nodes that must be healthy first. A reference implies its node.
		dependsOn: [...string]
		// Delete objects that leave the source, and all of them when this entry goes.
		prune: *true | bool
		// With Retain, pruning passes over what may hold data: volumes, and any kind that is not known to hold none.
		deletionPolicy: *"Retain" | "Delete"
		// How often Flux applies them again.
		interval: *"10m" | string @format(duration)
		// How long they may take to become healthy.
		timeout: *"5m" | string @format(duration)
	}

	kinds: [{apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization"}]

	input?: #SpecInput
	if input != _|_ {
		let m = input.spec
		output: objects: kustomization: role: "Main"
		output: objects: kustomization: manifest: {
			apiVersion: "kustomize.toolkit.fluxcd.io/v1"
			kind:       "Kustomization"
			metadata: name: input.node.name
			spec: {
				sourceRef:          m.sourceRef
				path:               m.path
				interval:           m.interval
				retryInterval:      "30s"
				timeout:            m.timeout
				prune:              m.prune
				wait:               true
				targetNamespace:    input.claim.namespace
				serviceAccountName: input.environment.flux.serviceAccountName
				// What these objects use must outlast them.
				if m.prune {deletionPolicy: "WaitForTermination"}
				if len(m.substitute) > 0 {postBuild: substitute: m.substitute}
			}
		}
	}
}
