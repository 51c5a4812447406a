package std

// The template behind each entry of `manifests`.
workloads: manifests: {
	// Manifests that a team keeps itself, applied by a Flux Kustomization.
	#spec: {
		// The Flux source that holds them, in this namespace. Flux applies them to this namespace as the environment's
		// ServiceAccount, and the node is healthy once they all are.
		sourceRef!: {
			// The source's kind.
			kind: *"GitRepository" | "OCIRepository" | "Bucket"
			// The source's name.
			name!: string @format(objectName)
		}
		// The folder in it.
		path: *"./" | string @format(relativePath)
		// Values for ${NAME} in the manifests. A sensitive output is refused, since Flux writes these into manifests as text.
		substitute: {[string]: string} @refs() @keys(variable)
		// Ids of nodes that must be healthy first. A reference implies its node.
		dependsOn: [...string]
		// Delete objects that leave the source, and all of them when this entry goes.
		prune: *true | bool
		// With Retain, pruning keeps what may hold data, and gives it the annotation platform.purlin.dev/retained. It still
		// deletes Kubernetes' workloads, Services, routes, ConfigMaps, Secrets, accounts, roles and policies, Prometheus'
		// monitors and rules, and the kinds of cert-manager, External Secrets, KEDA, Traefik and Istio. Any other kind stays,
		// such as a PersistentVolumeClaim, a HelmRelease or an operator's database, and a StatefulSet leaves its volumes. An
		// object with the annotation kustomize.toolkit.fluxcd.io/prune in the source, as enabled or disabled, follows that
		// instead. After a change to Retain, nothing is deleted with the entry until Flux has applied it once.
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
