package std

// An environment is the platform's say over the claims in its namespaces.
#Environment: {
	// Patterns such as "*-prod". The most specific one that a namespace matches decides, and a tie is an error.
	namespaces: [...string]
	// An environment whose namespaces this one takes in a cluster that names it, with --env.
	insteadOf?: string
	// Goes into cloud names, so that clusters can share an account. Never change it.
	cluster: *"default" | string
	// What $(env.<name>) and the types can read.
	values: [string]: _
	// Data merged under each claim.
	defaults: #Scopes
	// Checked last, on the result. A field that `require` names must be set, unless it is optional there.
	policy: [string]: #Policy
	// What no claim may go below.
	floor: {
		approval:       *"Auto" | "Manual"
		deletionPolicy: *"Delete" | "Retain"
	}
	// The types on offer. Without it: all that are not restricted.
	types?: [...string]

	// The cloud resources that a claim may `import`, by type: patterns of ids, in which {namespace} is the claim's.
	imports: [string]: [...string]

	// Flux sources that hold modules. Without any, no Terraform runs.
	sources: [Name=string]: {
		kind:       *"OCIRepository" | "GitRepository" | "Bucket"
		name:       *Name | string
		namespace?: string
		// Claims may run any module in it, with the runner's credentials.
		open: *false | bool
		// The version to run: sha256:<digest> of an OCI artifact, or sha1:<commit>. Without it: the one that
		// was packaged with the catalog, or else the one that the source has now.
		digest?: =~"^(sha1:[0-9a-f]{40}|sha256:[0-9a-f]{64})$"
	}
	sources: {if values.inCluster == _|_ {"purlin-modules": _}}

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
		// Without it, a runner requests 100m of CPU and 512 MiB.
		resources?: {...}
		// For the runner's pod.
		labels?: [string]:       string
		nodeSelector?: [string]: string
		tolerations?: [...{...}]
		// A network mirror that serves every provider, in place of their registries.
		providerMirror?: =~"^https://[-\\w.:/~%]+/$"
		// The only pods that may reach a runner. Without it: those of tofu-controller's chart, in flux-system.
		controller?: {namespace?: string, labels?: [string]: string}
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
		// The same for routes with visibility: Internal, which take nothing but kind from above.
		// They are refused unless it names a class or a Gateway.
		internal?: {
			className?:     string
			clusterIssuer?: string
			annotations: [string]: string
			gateway?: {
				name:       string
				namespace?: string
				http:       *"http" | string
				https:      *"https" | string
			}
		}
	}

	// The Service that publishes a port, by its `expose`. A value that is not here is refused.
	expose: {Public?: #Exposure, Internal?: #Exposure}

	// How `metrics` are scraped: by prometheus.io annotations on the pods, or by a PodMonitor with these labels.
	metrics: {
		kind: *"Annotations" | "PodMonitor"
		labels: [string]: string
	}

	// The node pools that a workload's `pool` may name.
	pools: [string]: {
		nodeSelector?: [string]: string
		tolerations?: [...{...}]
		runtimeClassName?: string
	}

	// The fields of a pod's spec that `podPatch` may set, each with all that is below it. Those that are
	// allowed by default affect no other pod, and nothing that a policy can see.
	podPatch: allow: *#SafePodFields | [...string]

	// Whom Flux acts as when it applies `manifests`.
	flux: serviceAccountName: *"flux-tenant" | string
}

#Exposure: {
	type: *"LoadBalancer" | "NodePort"
	annotations: [string]: string
	loadBalancerClass?: string
	loadBalancerSourceRanges?: [...string]
}

#SafePodFields: [
	"affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution",
	"containers.stdin",
	"containers.terminationMessagePolicy",
	"containers.tty",
	"containers.workingDir",
	"dnsConfig",
	"hostAliases",
	"initContainers.terminationMessagePolicy",
	"initContainers.workingDir",
	"readinessGates",
	"securityContext.fsGroupChangePolicy",
	"shareProcessNamespace",
	"topologySpreadConstraints",
]

// Load balancers on the internet and on the private network, in the words of AWS, Azure and Google Cloud.
_loadBalancers: {
	Public: annotations: "service.beta.kubernetes.io/aws-load-balancer-scheme": "internet-facing"
	Internal: annotations: {
		"service.beta.kubernetes.io/aws-load-balancer-scheme":     "internal"
		"service.beta.kubernetes.io/aws-load-balancer-internal":   "true"
		"service.beta.kubernetes.io/azure-load-balancer-internal": "true"
		"networking.gke.io/load-balancer-type":                    "Internal"
	}
}

// The pools that need no label of a cluster's own. A pod's request for a GPU picks its node.
_pools: {
	amd64: nodeSelector: "kubernetes.io/arch": "amd64"
	arm64: {
		nodeSelector: "kubernetes.io/arch": "arm64"
		tolerations: [{key: "kubernetes.io/arch", operator: "Equal", value: "arm64", effect: "NoSchedule"}]
	}
	gpu: tolerations: [{key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule"}]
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
		// A placeholder, for trying claims offline. No package may carry it.
		oidcProviderArn: "arn:aws:iam::000000000000:oidc-provider/oidc.example.com"
	}
	sources: modules: {kind: "GitRepository", open: true}
	routes: internal: className: "internal"
	expose: _loadBalancers
	pools:  _pools
}
