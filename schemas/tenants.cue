package std

// What differs between the namespaces of an environment. The platform sets it on each Namespace, with no new catalog.
//
// A claim that reads its Namespace costs Crossplane one more cached read in each reconcile, and other claims cost nothing
// more. Before Crossplane 2.4, a change to the Namespace takes up to a minute to be seen, and a claim that asks for nothing
// else costs a second call of the function.
#Environment: tenants: {
	// The values that a Namespace may set. Each takes the place of the environment's own value of that name, if there is
	// one. A template finds them in `input.environment.values`. A CUE reference within the environment, such as
	// `values.region` in a policy, sees only the catalog's own value.
	values: [string]: #TenantValue
	// Labels of the Namespace that go on each object of a claim, on its pods and runners, on what Flux applies for
	// `manifests` and, as tags, on every cloud resource. A claim cannot give them other values. They are left off Purlin's
	// own bookkeeping, such as Usages, and off `perPod` volumes, whose template cannot change.
	labels: [string]: {
		// With true, a Namespace may lack it.
		optional: *false | bool
	}
	// The hosts that routes may serve, as names or wildcards in which `{namespace}` is the claim's. A Namespace's annotation
	// `platform.purlin.dev/allowed-hosts` takes the place of this list. With neither, a route may serve any host that no
	// other namespace serves.
	//
	// A host is taken if an Ingress or an HTTPRoute of another namespace has it, whatever its path and whoever made it. A
	// wildcard overlaps every host below it. The refusal names neither the other namespace nor its hosts. The owner of any
	// such route can share its hosts with the annotation `platform.purlin.dev/share-hosts-with`.
	//
	// Both rules also cover the `server-alias` annotations of ingress-nginx and HAProxy Ingress, the `hostname` annotations
	// of ExternalDNS, and the routes that a catalog's own types and add-ons make.
	//
	// If two claims take a host at the same moment, both routes may be made. Each claim looks again once its route exists,
	// and one removes its route. Purlin lists the cluster's routes only while a workload is gaining a host or is refused
	// one. That list must fit in a request, which holds 64 MiB.
	//
	// `purlin vet` reports a host that is not allowed, and one that two namespaces of an environment both want. It cannot
	// know which hosts a cluster serves already.
	hosts?: [...string]
}

// A value that is read from a Namespace. Give it either `annotation` or `label`.
#TenantValue: {
	// The key of the annotation that holds it.
	annotation?: string
	// The key of the label that holds it.
	label?: string
	// How its text is read. A list has commas between its items.
	type: *"string" | "integer" | "boolean" | "list"
	// A regular expression that the whole text, or each item of a list, must match. It needs an `example`.
	pattern?: string
	// With true, a Namespace may lack it. A Namespace always may if the environment's `values` has one to fall back on.
	optional: *false | bool
	// Text for `purlin catalog test` and `catalog diff` to try the types with. No claim ever gets it.
	example?: string
}

#Type: {
	// The labels that the environment takes from the Namespace. The composer puts them on objects; pass them to a module as tags.
	#node: labels?: [string]: string

	// The parameters that are address ranges, as in `ranges: cidr: routed: true`. Each must lie inside 10.0.0.0/8,
	// 172.16.0.0/12, 192.168.0.0/16 or 100.64.0.0/10, or inside the Namespace's annotation
	// `platform.purlin.dev/allowed-ranges`. One that is routed from the cluster's network must lie inside that annotation. A
	// range that is wired from an output is judged once it is known, and refused with `RangeNotAllowed`.
	ranges?: [string]: routed: *false | bool
}

_aws: {
	#node: _
	vars: tags: {if #node.labels != _|_ {#node.labels}}
}

types: network: {
	#env: _
	ranges: cidr: routed: #env.values.clusterVpcId != _|_
}
