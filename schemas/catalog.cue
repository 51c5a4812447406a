// Package std is the library that catalogs import, and the built-in catalog.
package std

// A catalog embeds #Catalog and picks the parts that it wants.
#Catalog: {
	// The templates behind app, workers, jobs, manifests, offloading and identity.
	workloads: [string]: _
	// The infrastructure that a claim may ask for, by type key.
	types: [string]: #Type
	// Where claims run.
	environments: [string]: #Environment
	// The fields that stand beside an infra type, and the Terraform object that a module becomes.
	infra: _infra

	// CUE lets a misspelt key through beside an embedding, so the loader checks against these.
	#shapes: {types: #Type, identity: #Identity, environments: #Environment}
}

// The built-in catalog is a catalog like any other.
#Catalog

// An infrastructure type expands to a Terraform module, to plain objects, or to nothing.
#Type: {
	// What a claim may set. A field marked @var goes straight to the module, and may be wired.
	#params: _

	// The entry being expanded. Declare `#node: _` in a type to use it.
	#node: {
		claim:     *"claim" | string
		namespace: *"namespace" | string
		key:       *"key" | string
		// A name for objects in the namespace.
		name: *"name" | string
		// A name for things outside the cluster, unique across clusters and namespaces.
		cloudName:      *"cloud-name" | string
		deletionPolicy: *"Retain" | "Delete"
		// The entry's `import`. To support that, pass it on as the variable import_id, or as the name of a Main object.
		importId?: string
	}

	// The claim's environment: its name and values. Declare `#env: _` in a type to use it.
	#env: {
		name: *"" | string
		values: {...}
	}

	// What other entries may refer to.
	outputs: [string]: #Output
	// Parameters, or variables, whose change would replace what exists.
	replaces: [string]: "Refuse" | "Approve"
	// The module's resources that hold no data, by type or by address. A plan may delete or replace these unasked.
	stateless?: [...string]
	// What each level of a workload's `access` allows. $(self.<output>) is this entry's output.
	access: [string]: [...#Statement]
	// Reasons to refuse the entry, by parameter.
	problems: [string]: string
	// Offered only by environments that name it in `types`.
	restricted: *false | bool

	// The module: a source that the environment defines, and a folder in it.
	module?: {
		source: string
		path:   string
		// The claim chose the module, so the source must be `open`, and `inputs` may name any variable
		// that no policy constrains in the parameter `variables`.
		chosen: *false | bool
		// Manage only these resource addresses.
		targets?: [...string]
		// Keys of Secrets, written to files in the module's folder.
		files?: [string]: {secret: string, key: string}
	}
	// Variables besides the parameters marked @var.
	vars: [string]: _

	// In place of a module: any namespaced objects. With `objects: {}`, or with neither, the type is empty.
	objects?: [string]: #Object
	// Beside a module: objects that are released once it has applied. $(self.<output>) is one of its outputs.
	companions?: [string]: #Object
	// Every kind that `objects` and `companions` can hold, from which Crossplane's rights are generated.
	kinds: [...#Kind]
}

// Actions or a role on resources, or credentials that need neither.
#Statement: {
	actions: [...string]
	// In place of actions: a role that the cloud defines, such as roles/storage.objectViewer.
	role?: string & !=""
	resources: [...string]
	// Without it: Allow.
	effect?: "Allow" | "Deny"
	// Values by operator and key, such as StringLike: "s3:prefix": "home/*".
	condition?: [string]: [string]: string | [...string]
	// Variables for each of the workload's containers, unless it sets them itself.
	env?: [=~"^[A-Za-z_]\\w*$"]: string
}

#Output: {
	// Kept out of every object but a Secret.
	sensitive: *false | bool
	// The module's name for it, if that differs.
	name?: string
	// Text made of the other outputs, such as "$(self.host):$(self.port)". No module has to give it.
	template?: string
	// Where no module gives it, one of: a constant, which in a sensitive output may quote $(object.<key>.<name>),
	value?: _
	// a CEL expression over one of its objects, as `self`,
	from?: {object: string, expr: string}
	// a key of a Secret,
	secret?: {name: string, key: string}
	// or a key of a ConfigMap.
	configMap?: {name: string, key: string}
}

// One object of a node.
#Object: {
	// Leave out metadata.namespace. $(object.<key>) is the final name of a sibling.
	manifest: {...}
	// How teardown is ordered. A Main object goes after the node's dependants and before
	// what the node needs; a Passing one only before; an Input after the node's Main objects.
	role?: "Main" | "Passing" | "Input"
	// Content: an immutable Secret or ConfigMap whose name ends in a digest of its data.
	// Run: an object that runs to completion, whose name ends in the node's revision.
	named?: "Content" | "Run"
	// For a Secret with no data, in a type: its keys, each drawn once. Only a Secret of another name gets new values.
	// $(object.<key>.<name>) is one of them, in a sibling Secret's stringData or a sensitive output's value.
	generate?: [=~"^[-\\w]+$"]: #Random
	// CEL expressions over the object, as `self`. Without them the kind's usual rule holds.
	health?: {healthy: string, failed?: string}
	// For a companion: whether it holds no data, and so goes with its entry even under Retain. Kubernetes' own kinds are known.
	stateless?: bool
	// For a kind whose status names no generation: the dotted paths of the fields whose change that status never shows.
	unreported?: [...=~"^[^.]+(\\.[^.]+)*$"]
	// A sibling, from whose manifest this takes each field that its own lacks, but for those at the
	// dotted paths of except. So what a catalog adds to that one reaches this one too.
	// With instead, this takes the sibling's place.
	like?: {object: string, except?: [...string], instead?: bool}
}

#Kind: {
	apiVersion: string
	kind:       string
	// The plural in the API's paths, if it is irregular.
	resource?: string
}
