package std

// What the composer gives a template. Each struct is open, so that a later
// composer can add a field and still run a catalog that carries this library.

// What every template gets.
#Input: {
	// The claim that the node belongs to.
	claim!: {
		// Its name.
		name!: string
		// Its namespace, which is that of every object.
		namespace!: string
		...
	}
	// The node being expanded.
	node!: {
		// Its id, such as app or workers.mail.
		id!: string
		// Its key in its section, such as mail. The app's is app.
		key!: string
		// The name for its main object.
		name!: string
		// The labels that select its pods. The composer puts them on each object.
		labels!: [string]: string
		...
	}
	// The claim's environment, with those settings of #Environment that the template needs.
	environment!: {
		// Its name.
		name!: string
		// Its values, for the service and job templates.
		values?: {...}
		// How routes are published, for the service and job templates.
		routes?: {...}
		// How ports are published, for the service and job templates.
		expose?: {...}
		// How metrics are scraped, for the service and job templates.
		metrics?: {...}
		// The node pools, for the service and job templates.
		pools?: {...}
		// How Terraform runs, for the infra template.
		runner?: {...}
		// The Flux sources of modules, for the infra template.
		sources?: {...}
		// Where state may live, for the infra template.
		backends?: {...}
		// Whom Flux acts as, for the manifests template.
		flux?: {...}
		...
	}
	...
}

// The input of the manifests and offloading templates.
#SpecInput: {
	#Input

	// The entry, checked against the template's #spec and with all its defaults.
	spec!: {...}
}

// The input of the service and job templates.
#PodInput: {
	#Input

	// The entry, checked against the template's #spec, with all that it inherits and all its defaults.
	// The fields here differ from what a claim writes.
	spec!: {
		// The main container's variables, each after those that it mentions.
		env!: [...#EnvVar]
		// The files to mount, by path.
		files!: [...#File]
		// The sidecars, each with its env as a list.
		sidecars!: [string]: {env!: [...#EnvVar], ...}
		// The init containers, each with its env as a list.
		initContainers!: [string]: {env!: [...#EnvVar], ...}
		...
	}
	// The claim has a Verify job, which reaches a canary's pods by the Service of their stage.
	verified?: true
	// The workload's cloud identity, if it has access.
	role?: {
		// The values of the annotations, joined by commas, which the template must pass on unchanged.
		id!: string
		// The name of the ServiceAccount that may assume it.
		serviceAccount!: string
		// The annotations of that ServiceAccount.
		annotations?: [string]: string
		// Labels for the pods.
		podLabels?: [string]: string
		...
	}
	// The #ClusterSelector of the claim's own offloading, if the pods may leave.
	peers?: {...}
}

// A variable of a container. It has one of value, bound and valueFrom.
#EnvVar: {
	// The variable's name.
	name!: string
	// Text that may stand in the pod's spec. The composer escapes it there for the kubelet.
	value?: string
	// Text that refers to outputs. Pass it on unchanged, in a Secret.
	bound?: string
	// A source, as a container's env takes it.
	valueFrom?: [string]: [string]: string
	...
}

// A file to mount. It has one of value and bound.
#File: {
	// Where the containers see it.
	path!: string
	// A key for it in a ConfigMap or a Secret.
	key!: string
	// Text that may stand in a ConfigMap.
	value?: string
	// Text that refers to outputs. Pass it on unchanged, in a Secret.
	bound?: string
	...
}

// The input of the infra template, for an entry whose type is a Terraform module.
#ModuleInput: {
	#Input

	// The module, as the type gave it.
	module!: {
		// One of the environment's sources.
		source!: string
		// The folder in it.
		path!: string
		// Whether the claim chose the module.
		chosen!: bool
		// The only resource addresses to manage.
		targets?: [...string]
		// Keys of Secrets to write to the module's folder, by path.
		files?: [string]: {
			// The Secret's name.
			secret!: string
			// The key in it.
			key!: string
			...
		}
		...
	}
	// The variables that may stand in the Terraform object, by name.
	vars!: [...{
		// The module's name for it.
		name!: string
		// Its value, which may hold references to plain outputs.
		value!: _
		...
	}]
	// The variables that refer to sensitive outputs. Pass them on unchanged, in a Secret.
	secretVars!: [string]: string
	// The module's names of the outputs that the composer reads.
	outputs!: [...string]
	// The Secret that it reads them from.
	outputsSecret!: string
	// Whether the entry only reports drift.
	observe!: bool
	// Where the state lives.
	state!: {
		// One of the environment's backends.
		backend!: string
		// The state's name.
		key!: string
		// The backend's block with that name filled in, unless the state is a Secret.
		hcl?: string
		...
	}
}
