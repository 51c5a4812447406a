package std

// Where pods run, in a namespace that Liqo offloads.
#Placement: {
	// Here, on peer clusters, or on either. With LocalAndRemote, the scheduler chooses.
	strategy!: "Local" | "Remote" | "LocalAndRemote"
	// Which peers, by the labels of their virtual nodes. Without it: all.
	clusterSelector?: #ClusterSelector
}

#ClusterSelector: {
	// Labels that a cluster must have.
	matchLabels: {[string]: string} @keys(labelKey) @format(labelValue)
	// Further requirements, all of which must hold.
	matchExpressions: [...{
		// The label.
		key!: string @format(labelKey)
		// How it relates to the values.
		operator!: "In" | "NotIn" | "Exists" | "DoesNotExist"
		// Values for In and NotIn.
		values?: [...string] @format(labelValue)
	}] @format(requirement)
}

_virtual: {key: "liqo.io/type", values: ["virtual-node"]}
_local: matchExpressions: [{_virtual, operator: "NotIn"}]

// An affinity that keeps a pod in this cluster, whoever offloads its namespace and however.
_atHome: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [_local]

_requirements: {
	selector: _
	out: [
		for k, v in selector.matchLabels {key: k, operator: "In", values: [v]},
		for e in selector.matchExpressions {e},
	]
}

// The fields of a Deployment that _placed sets.
_placedFields: ["spec.template.spec.tolerations", "spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"]

// _placed turns a #Placement into fields of a pod's spec.
_placed: {
	placement: _
	// The template's input, whose peers are the clusters that have the namespace.
	from: _
	if placement.strategy == "Local" {out: affinity: _atHome}
	if placement.strategy != "Local" {
		out: tolerations: [{key: "virtual-node.liqo.io/not-allowed", operator: "Exists", effect: "NoExecute"}]
		out: affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [
			{matchExpressions: [
				{_virtual, operator: "In"},
				if placement.clusterSelector != _|_ for r in (_requirements & {selector: placement.clusterSelector}).out {r},
				if from.peers != _|_ for r in (_requirements & {selector: from.peers}).out {r},
			]},
			if placement.strategy == "LocalAndRemote" {_local},
		]
	}
}

// The template behind `offloading`.
workloads: offloading: {
	// Extends this namespace to peer clusters. One claim in a namespace may own it.
	#spec: {
		// Which peers get the namespace. Without it: all.
		clusterSelector?: #ClusterSelector
		// How the namespace is named on a peer: <namespace>-<cluster id> with DefaultName, <namespace> with EnforceSameName,
		// and remoteNamespaceName with SelectedName. It cannot change.
		namespaceMappingStrategy: *"DefaultName" | "EnforceSameName" | "SelectedName"
		// The name, with SelectedName. It cannot change.
		remoteNamespaceName?: string @format(label)
		// Where Liqo sends all the namespace's pods, a claim's or not. With Local, only those whose placement asks to leave
		// do. Remote is refused in a claim that has pods or runners that must stay.
		podOffloadingStrategy: *"Local" | "Remote" | "LocalAndRemote"
		// Removing the offloading deletes the remote namespaces and their volumes, so it takes Delete. With Delete, a
		// selector that leaves a peer needs no approval, and the offloading goes after the pods of every claim that uses it.
		deletionPolicy: *"Retain" | "Delete"
		// Ids of nodes that must be healthy first, such as a peering.
		dependsOn: [...string]
	}

	// Where the claim's pods run, unless a workload says otherwise. Jobs run locally unless they do. It becomes a toleration
	// and a node affinity, which the clusterSelector of the namespace's offloading narrows. If that offloading is another
	// claim's, a workload that still has the defaults of edition 0 is narrowed only with the next change to its pods. A
	// workload with access cannot leave if it has the annotation liqo.io/api-server-support as disabled or remote, since it
	// would get no credentials on a peer.
	#placement: #Placement

	kinds: [{apiVersion: "offloading.liqo.io/v1beta1", kind: "NamespaceOffloading"}]

	input?: #SpecInput
	if input != _|_ {
		let o = input.spec
		let terms = [if o.clusterSelector != _|_ {(_requirements & {selector: o.clusterSelector}).out}, []][0]
		let selected = o.namespaceMappingStrategy == "SelectedName"

		output: objects: offloading: role: "Main"
		output: objects: offloading: manifest: {
			apiVersion: "offloading.liqo.io/v1beta1"
			kind:       "NamespaceOffloading"
			metadata: name: "offloading"
			spec: {
				namespaceMappingStrategy: o.namespaceMappingStrategy
				podOffloadingStrategy:    o.podOffloadingStrategy
				if o.remoteNamespaceName != _|_ {remoteNamespaceName: o.remoteNamespaceName}
				if len(terms) > 0 {clusterSelector: nodeSelectorTerms: [{matchExpressions: terms}]}
			}
		}
		for k in ["namespaceMappingStrategy", "remoteNamespaceName"] {
			output: fixed: (k): {value: [if o[k] != _|_ {o[k]}, ""][0], why: "Liqo does not allow it"}
		}
		if selected && o.remoteNamespaceName == _|_ {output: problems: remoteNamespaceName: "is required with SelectedName"}
		if !selected && o.remoteNamespaceName != _|_ {output: problems: remoteNamespaceName: "needs namespaceMappingStrategy: SelectedName"}
	}
}
