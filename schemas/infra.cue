package std

_infra: {
	// One piece of infrastructure: exactly one type, or a ref to another claim's.
	#spec: {
		// Ids of nodes that must be healthy first, such as infra.net.
		dependsOn: [...string]
		// Parameters taken from other entries' outputs, such as subnetIds: $(infra.net.subnetIds).
		inputs: {[string]: string} @refs(sensitive)
		// Observe reports drift and yields outputs, but never applies or destroys.
		mode: *"Manage" | "Observe"
		// Manual waits for an approval of each plan.
		approval: *"Auto" | "Manual"
		// Whether removing this entry, or the claim, destroys what it made.
		deletionPolicy: *"Retain" | "Delete"
		// An existing state to adopt. Its first plan always needs approval.
		state?: {
			// A backend that the environment offers. Defaults to the one for new state.
			backend?: string @format(name)
			// The state's name under this namespace's prefix.
			key!: string @format(label)
		}
		// The name of a volume, or the id of a cloud resource, that exists. The entry takes it over, after an approval. It must stay.
		"import"?: string @format(importId)
		// The key that this entry first had. It keeps its state and names for as long as this stays.
		movedFrom?: string @format(name)
		// Claims that may ref this entry: a name for one in this namespace, and <namespace>/<claim> for any other.
		shareWith: [...string] @format(claimRef)
		// What the claims of other namespaces in shareWith may have. Without it they get nothing, and can only wait for the entry.
		export?: {
			// The outputs that they may refer to.
			outputs?: [...string]
			// The levels of access that their workloads may have.
			access?: [...string]
		}
		// Use an entry of another claim.
		ref?: {
			// The namespace of that claim. Defaults to this one.
			namespace?: string @format(label)
			// The claim that owns the entry.
			claim!: string @format(label)
			// The entry's key there.
			key!: string @format(name)
			// The entry's type. With it, outputs are checked offline and `access` works.
			type?: string
		}
		// How long a change may take before the node is Failed.
		timeout: *"1h" | string @format(duration)
		// Apply nothing, and release no change to this entry, until it is turned off.
		suspend: *false | bool
	}

	kinds: [
		{apiVersion: "infra.contrib.fluxcd.io/v1alpha2", kind: "Terraform"},
		{apiVersion: "v1", kind: "Secret"},
		// The composer copies the module's source at one digest, and points sourceRef at that.
		{apiVersion: "source.toolkit.fluxcd.io/v1", kind: "OCIRepository"},
		{apiVersion: "source.toolkit.fluxcd.io/v1", kind: "GitRepository"},
	]

	// approvePlan and destroyResourcesOnDeletion depend on approvals, so the composer sets them.
	input?: #ModuleInput
	if input != _|_ {
		let env = input.environment
		let hasSecrets = len(input.secretVars) > 0
		let backend = env.backends[input.state.backend]

		output: objects: terraform: {
			role: "Main"
			manifest: {
				apiVersion: "infra.contrib.fluxcd.io/v1alpha2"
				kind:       "Terraform"
				metadata: name: input.node.name
				spec: {
					interval:           env.runner.interval
					retryInterval:      env.runner.retryInterval
					serviceAccountName: env.runner.serviceAccountName
					path:               "./" + input.module.path
					sourceRef: {for k, v in env.sources[input.module.source] if k != "open" && k != "digest" {(k): v}}
					// The human form lands in a ConfigMap, where a sensitive value must not.
					storeReadablePlan: "json"
					if input.observe {approvePlan: "disable"}
					if input.module.targets != _|_ {targets: input.module.targets}
					if len(input.vars) > 0 {vars: input.vars}
					if hasSecrets {varsFrom: [{kind: "Secret", name: "$(object.inputs)"}]}
					if input.module.files != _|_ {
						fileMappings: [for p, f in input.module.files {
							{location: "workspace", path: p, secretRef: {name: f.secret, key: f.key}}
						}]
					}
					if backend.hcl == _|_ {backendConfig: {secretSuffix: input.state.key, inClusterConfig: true}}
					if backend.hcl != _|_ {backendConfig: customConfiguration: input.state.hcl}
					if len(input.outputs) > 0 {
						writeOutputsToSecret: {
							name:   input.outputsSecret
							labels: input.node.labels
							annotations: "liqo.io/skip-reflection": "true"
							// Spelt a:a, the Secret is rewritten on every run and never goes stale.
							outputs: [for o in input.outputs {"\(o):\(o)"}]
						}
					}
					if env.runner.providerMirror != _|_ {cliConfigSecretRef: name: "purlin-provider-mirror"}

					// A runner that is told to stop interrupts Terraform, and gives it a minute to end what it has
					// begun and save the state. It never exits by itself, so more time would only delay the next run.
					runnerTerminationGracePeriodSeconds: 90
					runnerPodTemplate: metadata: {
						annotations: {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
						if env.runner.labels != _|_ {labels: env.runner.labels}
					}
					runnerPodTemplate: spec: {
						affinity: _atHome
						if env.runner.nodeSelector != _|_ {nodeSelector: env.runner.nodeSelector}
						if env.runner.tolerations != _|_ {tolerations: env.runner.tolerations}
						if env.runner.resources == _|_ {resources: requests: {cpu: "100m", memory: "512Mi"}}
						if env.runner.image != _|_ {image: env.runner.image}
						if env.runner.resources != _|_ {resources: env.runner.resources}
						if len(env.runner.secrets) > 0 {envFrom: [for s in env.runner.secrets {secretRef: name: s}]}
						if len(env.runner.env) > 0 {"env": [for k, v in input.environment.runner.env {name: k, value: v}]}
					}
				}
			}
		}

		if hasSecrets {
			output: objects: inputs: {
				role:  "Input"
				named: "Content"
				manifest: {
					apiVersion: "v1"
					kind:       "Secret"
					metadata: {name: input.node.name + "-inputs", annotations: "liqo.io/skip-reflection": "true"}
					stringData: input.secretVars
				}
			}
			// Crossplane applies in any order, and a run that misses its inputs fails.
			output: stages: [{name: "inputs", use: ["inputs"]}]
		}
	}
}
