package std

// What differs between the namespaces of an environment. The platform sets it on each Namespace, with no new catalog.
#Environment: tenants: {
	// The values that a Namespace may set. Each takes the place of the environment's own value of that name, if there is one.
	values: [string]: #TenantValue
	// Labels of the Namespace that go on every object, every pod and, as tags, every cloud resource.
	labels: [string]: {
		// A Namespace may lack it.
		optional: *false | bool
	}
	// The hosts that routes may serve, unless their Namespace has the annotation platform.purlin.dev/allowed-hosts:
	// names or wildcards, in which {namespace} is the claim's. Without it: any that no other namespace serves.
	hosts?: [...string]
}

#TenantValue: {
	// Where on the Namespace it is. Give one of the two.
	annotation?: string
	label?:      string
	// How its text is read. A list has commas between its items.
	type: *"string" | "integer" | "boolean" | "list"
	// A regular expression that the whole text, or each item of a list, must match.
	pattern?: string
	// A Namespace may lack it, although the environment has no value to fall back on.
	optional: *false | bool
	// Text for `purlin catalog test` and `catalog diff` to try the types with. No claim ever gets it.
	example?: string
}

#Type: {
	// The labels that the environment takes from the Namespace. The composer puts them on objects; pass them to a module as tags.
	#node: labels?: [string]: string

	// The parameters that are address ranges. Each must be private or, if it is routed from the
	// cluster's network, inside the Namespace's annotation platform.purlin.dev/allowed-ranges.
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
