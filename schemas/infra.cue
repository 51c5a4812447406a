package std

_infra: {
	// One piece of infrastructure: exactly one type, or a ref to another claim's.
	#spec: {
		// Ids of nodes that must be healthy first, such as infra.net.
		dependsOn: [...string]
		// Parameters taken from other entries' outputs, such as subnetIds: $(infra.net.subnetIds). A parameter is either given
		// or wired, never both. A lone reference keeps its type, and a value with a sensitive output in it arrives as a
		// string. So a list or a map takes only one plain reference, with no text or filter. A changed output replans the
		// entry.
		inputs: {[string]: string} @refs(sensitive)
		// Observe reports drift and yields outputs, but never applies or destroys.
		mode: *"Manage" | "Observe"
		// Manual waits for an approval of each plan, including one that corrects drift. Turning on deletionPolicy: Delete then
		// needs approval too, since a destroy never asks. The environment may demand Manual. An entry of a type that is made
		// of objects has no plan, so its change waits before it is sent, and the status names each object that it would
		// delete.
		approval: *"Auto" | "Manual"
		// Whether removing this entry, or the claim, destroys what it made. Delete comes into force once the edit that sets it
		// has been applied. An entry that is removed before then is retained, and one that never began to apply just goes. A
		// change back to Retain gets through even while the node is held or the claim is invalid. If the environment's floor
		// is Retain, a claim that says Delete is Invalid, and its data is retained. With Retain, an object that the entry's
		// type no longer makes stays too, and the status says so. A removed entry stays until its Terraform run has ended, for
		// at most two hours. A destroy that fails stays in the status.
		deletionPolicy: *"Retain" | "Delete"
		// An existing state to adopt. Its first plan always needs approval. An entry is refused if another Terraform object in
		// the namespace manages its state, unless it only observes. An entry that replaces one of another type may name that
		// entry's state: the old entry then destroys nothing, even with Delete.
		state?: {
			// A backend that the environment offers. Defaults to the one for new state.
			backend?: string @format(name)
			// The state's name under this namespace's prefix. It is the only text of a claim that reaches HCL, so it must be
			// a DNS label.
			key!: string @format(label)
		}
		// The name of a volume, or the id of a cloud resource, that exists. The entry takes it over after an approval, and
		// must keep this field. A cloud resource is refused if the environment's imports do not allow its id, or if it is
		// tagged as another claim's. An imported database keeps its name, user, subnets and security groups.
		"import"?: string @format(importId)
		// The key that this entry first had. It keeps its state and names for as long as this stays.
		movedFrom?: string @format(name)
		// Claims that may ref this entry: a name for one in this namespace, and <namespace>/<claim> for any other. Taking a
		// claim out takes effect even while this entry is held or its claim is invalid. The claim's ref then fails as
		// NotShared, and holds all that needs it. Its running objects keep this entry from being removed until they stop
		// using it. Each does so with a Crossplane Usage, which takes effect moments after the object is made.
		shareWith: [...string] @format(claimRef)
		// What the claims of other namespaces in shareWith may have. Without it they get nothing, and can only wait for the
		// entry. They all get the same, and it does not limit the claims of this namespace.
		export?: {
			// The outputs that they may refer to. A sensitive one stays sensitive. One that names a Service without its
			// namespace is refused, since it would reach another server from there.
			outputs?: [...string]
			// The levels of access that their workloads may have. A level brings the outputs that its grant is made of, such
			// as a bucket's arn, but they cannot refer to those unless outputs names them. It is refused if the two
			// environments grant access in different ways, such as by a role and by a key.
			// A role gets its grant in the account of the claim that uses the entry.
			access?: [...string]
		}
		// Use an entry of another claim, which must list this claim in shareWith. This claim waits for the entry as for its
		// own. Two claims may use each other's entries, but two entries that depend on each other are refused as a Cycle. A
		// sensitive output that is in none of the owner's Secrets is copied to one.
		ref?: {
			// The namespace of that claim. Defaults to this one. A volume of another namespace is refused. A claim that is not
			// listed there gets the reason NotShared, whether or not the entry exists, and so does a listed one until the
			// entry has first been ready. A listed claim sees the entry's phase and reason, but not the owner's messages.
			// purlin override cannot open a ref that is not shared.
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
		// Apply nothing, and release no change to this entry, until it is turned off. That includes the removal of one of its
		// objects, and a new version of its module. Plans are still made.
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
