package std

// An environment holds the platform's settings and rules for the claims in a group of namespaces.
#Environment: {
	// Patterns such as `"*-prod"`. A namespace gets the environment whose pattern lies within every other pattern that
	// matches it. A tie is an error. So is a namespace that matches none, unless `purlin package --env` names an environment
	// for those.
	namespaces: [...string]
	// Another environment, whose namespaces this one takes wherever `--env` names this one. That is how `local` takes those
	// of `default`.
	insteadOf?: string
	// Part of every cloud name, so that clusters can share an account. `purlin catalog init` draws one at random, because
	// bucket names are global. Never change it: entries that exist refuse the change.
	cluster: *"default" | string
	// What a claim reads as `$(env.<name>)`, and a type as `#env.values`. They are not secret.
	values: [string]: _
	// Values for the fields that a claim leaves out.
	defaults: #Scopes
	// Rules that claims must meet. They are checked last, after all defaults.
	policy: [string]: #Policy
	// The least protection that an entry may have. It applies to claims and to `defaults`. Unlike a policy, it tolerates no
	// breach that a claim already had.
	floor: {
		// With Manual, a person approves every plan.
		approval: *"Auto" | "Manual"
		// With Retain, a claim that says Delete is invalid.
		deletionPolicy: *"Delete" | "Retain"
	}
	// The types on offer. The default is all that are not `restricted`.
	types?: [...string]

	// The cloud resources that a claim may `import`, by type: patterns of ids, in which {namespace} is the claim's.
	imports: [string]: [...string]

	// Flux sources that hold modules. Without any, no Terraform runs.
	sources: [Name=string]: {
		// The source's kind.
		kind: *"OCIRepository" | "GitRepository" | "Bucket"
		// The source's name. The default is its key here.
		name: *Name | string
		// The source's namespace. The default is the claim's.
		namespace?: string
		// With true, claims may run any module in it, with the runner's credentials.
		open: *false | bool
		// The version to run: sha256:<digest> of an OCI artifact, or sha1:<commit>. Without it: the one that was packaged
		// with the catalog, or else the one that the source has now. Purlin sees a new artifact of the source within a
		// minute. So the tag in a tenant's OCIRepository counts only for a catalog that was packaged without the digest of
		// its modules.
		digest?: =~"^(sha1:[0-9a-f]{40}|sha256:[0-9a-f]{64})$"
	}
	sources: {if values.inCluster == _|_ {"purlin-modules": _}}

	// The one of `backends` that new Terraform state goes to.
	backend: *"kubernetes" | string
	// Where Terraform state may live.
	backends: [string]: {
		// A backend block in HCL, where {state} stands for <namespace>/<key>.
		// Without it, state is a Secret in the claim's namespace.
		hcl?: =~"\\{state\\}"
	}
	backends: kubernetes: _

	// How Terraform runs. Each run is a pod in the claim's namespace.
	//
	// Autoscalers and `kubectl drain` wait for a run to end. If the pod is deleted all the same, the runner interrupts
	// Terraform, which has a minute to save and unlock its state before the runner kills it. The pod's 90 seconds of grace
	// cover that minute.
	runner: {
		// The pod's ServiceAccount.
		serviceAccountName: *"tf-runner" | string
		// The time between checks for drift.
		interval: *"10m" | string
		// The time between tries after a failure. Each try makes a new plan.
		retryInterval: *"30s" | string
		// Secrets whose keys become the runner's environment. No claim may name them.
		secrets: [...string]
		// The runner's image, in place of tofu-controller's default.
		image?: string
		// Variables for the runner.
		env: [string]: string
		// The pod's resources. By default it requests 100m of CPU and 512 MiB.
		resources?: {...}
		// The pod's labels.
		labels?: [string]: string
		// The pod's node selector.
		nodeSelector?: [string]: string
		// The pod's tolerations.
		tolerations?: [...{...}]
		// The URL of a network mirror, such as `https://mirror.example.com/providers/`. Every provider then comes from
		// there. Each tenant's file from `purlin package` holds this setting, so apply that first.
		providerMirror?: =~"^https://[-\\w.:/~%]+/$"
		// tofu-controller's pods, which are the only ones that the tenant's NetworkPolicy lets reach a runner. The default
		// is those of its chart, in flux-system.
		controller?: {namespace?: string, labels?: [string]: string}
	}

	// How routes are published.
	routes: {
		// Whether a route becomes an Ingress or an HTTPRoute.
		kind: *"Ingress" | "Gateway"
		// For Ingress: the class.
		className?: string
		// For Ingress: the cert-manager ClusterIssuer of routes with TLS.
		clusterIssuer?: string
		// Annotations for each route.
		annotations: [string]: string
		// For Gateway: the Gateway, and the names of its listeners.
		gateway: {
			name:       *"gateway" | string
			namespace?: string
			http:       *"http" | string
			https:      *"https" | string
		}
		// The same settings for routes with `visibility: Internal`, which share only `kind` with the others. Such routes are
		// refused unless this names a class or a Gateway. The built-in environments name the class `internal`.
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

	// The Service that publishes a port with `expose`. A value that is not listed here is refused. The built-in environments
	// have both, as load balancers of AWS, Azure or Google Cloud.
	expose: {Public?: #Exposure, Internal?: #Exposure}

	// How `metrics` are scraped: by prometheus.io annotations on the pods, or by a PodMonitor with these labels.
	metrics: {
		kind: *"Annotations" | "PodMonitor"
		labels: [string]: string
	}

	// The node pools that a workload's `pool` may name. Any other is refused. The built-in environments have `amd64`,
	// `arm64` and `gpu`.
	pools: [string]: {
		nodeSelector?: [string]: string
		tolerations?: [...{...}]
		runtimeClassName?: string
	}

	// The fields of a pod's spec that `podPatch` may set, such as `priorityClassName` or `containers.workingDir`, each with
	// all that is below it. The default ones affect no other pod, and nothing that a policy can see. A policy sees the claim
	// and not the patched pod, so never allow a field that a policy governs, such as `containers.image`.
	podPatch: allow: *#SafePodFields | [...string]

	// The ServiceAccount that Flux acts as when it applies `manifests`.
	flux: serviceAccountName: *"flux-tenant" | string
}

// The Service of a port with `expose`.
#Exposure: {
	// The Service's type.
	type: *"LoadBalancer" | "NodePort"
	// The Service's annotations.
	annotations: [string]: string
	// The class of its load balancer.
	loadBalancerClass?: string
	// The only address ranges that may connect.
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

// The parts of a claim that an environment's `defaults` can fill.
#Scopes: {
	// Parameters, by type.
	types: [string]: {...}
	// The fields beside a type.
	infra: {...}
	// The app and each worker.
	workloads: {...}
	// Each job.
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
