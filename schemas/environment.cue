package std

// An environment is the platform's say over the claims in its namespaces.
#Environment: {
	// Patterns such as "*-prod". A namespace must match exactly one environment.
	namespaces: [...string]
	// Goes into cloud names, so that clusters can share an account. Never change it.
	cluster: *"default" | string
	// What $(env.<name>) and the types can read.
	values: [string]: _
	// Data merged under each claim.
	defaults: #Scopes
	// Checked last, on the result. A field that `require` names must be set, unless it is optional there.
	policy: [string]: {message: string, require: #Scopes}
	// What no claim may go below.
	floor: {
		approval:       *"Auto" | "Manual"
		deletionPolicy: *"Delete" | "Retain"
	}
	// The types on offer. Without it: all that are not restricted.
	types?: [...string]

	// Flux sources that hold modules.
	sources: [Name=string]: {
		kind:       *"OCIRepository" | "GitRepository" | "Bucket"
		name:       *Name | string
		namespace?: string
		// Claims may run any module in it, with the runner's credentials.
		open: *false | bool
	}
	sources: "purlin-modules": _

	// Where state may live. `backend` names the one for new state.
	backend: *"kubernetes" | string
	backends: [string]: {
		// A backend block in HCL, where {state} stands for <namespace>/<key>.
		// Without it, state is a Secret in the claim's namespace.
		hcl?: =~"\\{state\\}"
	}
	backends: kubernetes: _

	// How Terraform runs.
	runner: {
		serviceAccountName: *"tf-runner" | string
		// Between checks for drift.
		interval: *"10m" | string
		// Between tries after a failure.
		retryInterval: *"30s" | string
		// Secrets whose keys become the runner's environment. No claim may name them.
		secrets: [...string]
		image?: string
		env: [string]: string
		resources?: {...}
	}

	// How routes are published.
	routes: {
		kind: *"Ingress" | "Gateway"
		// For Ingress: the class, and the cert-manager ClusterIssuer for routes with TLS.
		className?:     string
		clusterIssuer?: string
		annotations: [string]: string
		// For Gateway: the Gateway and its listeners.
		gateway: {
			name:       *"gateway" | string
			namespace?: string
			http:       *"http" | string
			https:      *"https" | string
		}
	}

	// Whom Flux acts as when it applies `manifests`.
	flux: serviceAccountName: *"flux-tenant" | string
}

#Scopes: {
	// Parameters, by type.
	types: [string]: {...}
	// The fields beside a type.
	infra: {...}
	// The app and each worker.
	workloads: {...}
	jobs: {...}
}

// The built-in environment takes every namespace and sets no floor.
environments: default: {
	namespaces: ["*"]
	values: {
		region: "us-east-1"
		// A placeholder: roles trust no real cluster until a catalog sets this.
		oidcProviderArn: "arn:aws:iam::000000000000:oidc-provider/oidc.example.com"
	}
	sources: modules: {kind: "GitRepository", open: true}
}
