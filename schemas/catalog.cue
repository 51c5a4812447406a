// Package std is the library that catalogs import, and the built-in catalog.
package std

// A catalog is a CUE package that embeds #Catalog and picks the parts of the library that it wants. Purlin refuses a
// misspelt key, which CUE itself lets through. A policy is not concrete, so a catalog that has one needs `cue vet -c=false`.
//
// These limits apply:
//
// - The catalog's CUE files, with the library, may hold 1 MiB. Import a large module with `--only`.
// - It may import `purlin.dev/std`, CUE's standard library, and what lies in `cue.mod/pkg`. No registry is used.
// - Loading it, or expanding one claim, may take 10 seconds of CPU and 512 MiB, in the function and on the command line.
// - Each object that it makes may hold 100 KiB.
#Catalog: {
	// The templates that turn a claim's workloads into objects. Most catalogs take the library's, with `workloads:
	// std.workloads`.
	//
	// A template has a `#spec`, which says what a claim may write, and `kinds`. It fills `output` once it is given `input`,
	// whose fields the library's `input.cue` describes.
	//
	// - `service` is behind `app` and `workers`, and `job` is behind `jobs`. Their input is a `std.#PodInput`.
	// - `manifests` and `offloading` are behind the fields of those names. Their input is a `std.#SpecInput`.
	// - `identity` grants each workload its `access`. It is an #Identity.
	//
	// What you add to the object `deployment0` of `service` also reaches the canary, each wave, and the StatefulSet of a
	// workload with `perPod` volumes. `purlin render --steps` prints them.
	//
	// Purlin applies its own newer defaults to the pods that any template gives. It keeps a `preStop` hook that the template
	// sets, and escapes only the text that the claim wrote.
	workloads: [string]: _
	// The infrastructure that a claim may ask for. A type cannot take the name of a field that stands beside it in a claim,
	// nor `type`, `class`, `drift`, `labels`, `annotations`, `outputs` or `options`.
	types: [string]: #Type
	// The settings for each group of namespaces.
	environments: [string]: #Environment
	// The template that turns a module into a Terraform object, from a `std.#ModuleInput`. Its `#spec` has the fields that
	// stand beside a type in a claim.
	infra: _infra

	// For Purlin's own use. CUE lets a misspelt key through beside an embedding, so the loader checks against these.
	#shapes: {types: #Type, identity: #Identity, environments: #Environment}
}

// The built-in catalog is a catalog like any other.
#Catalog

// A type is one kind of infrastructure that a claim may ask for. It expands to a Terraform module, to Kubernetes objects, or
// to nothing.
//
// Every part of a type may read `#params`, `#node` and `#env`. Its text may hold references, as a claim's does, and
// `$$(a.b)` is the literal `$(a.b)`.
//
// In `#params`, `x!:` is required, `x?:` is optional, and `x: *1 | int` has a default. The comment on a
// parameter is its documentation.
//
// A parameter may have these attributes:
//
// - `@var(name)` passes it straight to that variable of the module, and lets a claim wire it with `inputs`. `@var()`
//   keeps the parameter's name.
// - `@sensitive()` lets a claim wire it, but never write its value.
// - `@refs(constant)` lets its text hold `$(claim.…)` and `$(env.…)`. Its format is checked once they are filled in.
// - `@refs()` lets its text refer to plain outputs, and `@refs(sensitive)` to sensitive ones too. Such references are
//   refused if the type changes the text, for example by encoding it.
// - `@format(f)` gives its value a format, and `@keys(f)` its keys. On a list or a map, `@format` applies to the
//   elements.
// - `@oneOf()` on several siblings requires exactly one of them, and `@atMostOne()` allows at most one.
// - `@renamedFrom(name)` also accepts a former name, under `inputs` too. List several oldest first. A claim that sets
//   both names is refused. `replaces` guards the value across the rename, and the catalog's own defaults and policies
//   use the new name.
// - `@deprecated("advice")` warns each claim that uses it. It may also follow a whole type.
//
// These are the formats:
//
// - Names: `name`, `label`, `claimName`, `claimRef`, `objectName`, `portName`, `labelKey` and `labelValue`.
// - Objects, which may not be the platform's own: `secretName`, `configName` and `serviceAccount`.
// - Identifiers: `envName`, `variable`, `identifier` and `address`.
// - Places: `host`, `cidr`, `image`, `urlPath`, `routePath`, `absolutePath`, `relativePath` and `subPath`.
// - Time: `duration` (1s or more), `delay` (which may be 0s), `cron` and `timeZone`.
// - Amounts: `quantity`, `bytes`, `storage`, `share`, `resourceName`, `resources` and `requirement`.
//
// Each parameter must have one shape, so Purlin refuses a catalog that has any of these:
//
// - A choice between structs. Write one struct, and mark its alternatives `@oneOf()`.
// - A struct in a union with another type, or in a tuple. Give it a field of its own.
// - A field that is declared only under an `if`. Declare it outside, as in `standbys?: int @var()`. The condition may
//   then narrow it, or give it a default.
// - Two fields with the same `@var`.
// - A bound on an amount in text, such as `<="4Gi"` or `<="2"`. Use a number, or put that bound in a policy.
// - A map with several key patterns, or with a negated one. Write one, such as `[=~"^z"]` or `["a" | "b"]`. Other keys
//   are then refused.
//
// The API server checks types, enums, bounds, lengths and one pattern. `purlin vet` and the function check the rest.
//
// CUE never sees the value of a wired parameter. So a claim cannot wire one that the type computes from, in `vars`,
// `access`, `objects` or another parameter. The test `#params.x != _|_` is true for a wired parameter, except in
// `problems` and `#params`, where it guards a check of the value.
#Type: {
	// What a claim may set. A field marked @var goes straight to the module, and may be wired.
	#params: _

	// The entry being expanded. Declare `#node: _` in a type to use it.
	#node: {
		// The claim's name.
		claim: *"claim" | string
		// The claim's namespace.
		namespace: *"namespace" | string
		// The entry's key under `infra`.
		key: *"key" | string
		// A name for objects in the namespace.
		name: *"name" | string
		// A name for things outside the cluster, unique across clusters and namespaces.
		cloudName: *"cloud-name" | string
		// The entry's deletion policy.
		deletionPolicy: *"Retain" | "Delete"
		// The entry's `import`. To support that, pass it on as the variable import_id, or as the name of a Main object.
		importId?: string
	}

	// The claim's environment: its name and values. Declare `#env: _` in a type to use it.
	#env: {
		name: *"" | string
		values: {...}
	}

	// The values that a claim may refer to, as `$(infra.<key>.<name>)`.
	outputs: [string]: #Output
	// The parameters or variables whose change would replace or restart what exists. Such a change is refused, or waits for
	// approval. For one that is wired from a sensitive output, a change of the wiring counts, and a change of the value does
	// not.
	replaces: [string]: "Refuse" | "Approve"
	// The module's resources that hold no data, by type or by address. A plan may delete or replace these without approval.
	stateless?: [...string]
	// What each level of a workload's `access` allows. `$(self.<output>)` is this entry's output. A claim that uses the
	// entry through `ref` knows only `#env`, `#node.claim` and `#node.namespace`, so it is refused a level that reads more.
	access: [string]: [...#Statement]
	// Reasons to refuse the entry, by parameter. Use them for rules that span several parameters.
	problems: [string]: string
	// With true, only the environments that name the type in `types` offer it.
	restricted: *false | bool

	// The Terraform module. It runs as a root module. When a new catalog moves a type to another module, the plan alone
	// decides whether an entry needs approval.
	module?: {
		// One of the environment's `sources`.
		source: string
		// The module's folder in that source.
		path: string
		// The claim chose the module, so the source must be `open`, and `inputs` may name any variable
		// that no policy constrains in the parameter `variables`.
		chosen: *false | bool
		// Manage only these resource addresses.
		targets?: [...string]
		// Keys of Secrets, written to files in the module's folder.
		files?: [string]: {secret: string, key: string}
	}
	// More variables for the module. They may be computed from parameters, but cannot take the place of one that is marked
	// `@var`.
	vars: [string]: _

	// Namespaced objects to make in place of a module. They win over `module`, so one type can be either, by environment. An
	// entry that exists cannot change from one to the other.
	//
	// A PersistentVolumeClaim among them follows the rules of the type `volume`. Workloads can mount an entry whose type
	// gives `claimName` and `accessMode` as constant outputs.
	//
	// With `objects: {}`, or with neither objects nor a module, the type is empty. Its entry is Ready at once and needs no
	// approval. Its outputs may be constants, templates, or keys of a Secret or a ConfigMap that the platform provides. A
	// claim that uses an output with no value is invalid, unless it only wires that output to another entry that has no
	// module.
	//
	// If a new catalog or parameter would make an entry empty, the change is refused and the entry keeps what it has. Remove
	// the entry, which follows its `deletionPolicy`, and add it again.
	//
	// If an empty entry that had outputs stops being empty, it waits for `purlin approve`, because its dependants would move
	// to something that has none of their data. The claim's status remembers that it was empty, so a claim that is restored
	// straight onto the new catalog does not wait.
	objects?: [string]: #Object
	// Objects to make beside a module, once it has applied. In them, `$(self.<output>)` is an output of the module.
	//
	// They follow the rules of `objects`, and form a node of their own, `infra.<key>.objects`. Whatever needs the entry
	// waits for both nodes. A teardown removes the dependants, then the companions, and then the module. Where `objects` win
	// over the module, its companions are left out too. Adding companions to a type changes neither its module nor any pod.
	//
	// A sensitive output may stand only in a Secret's `stringData`. `"$(self.port|typed)"`, as the whole value of a field,
	// stays a number or a list. An output with `value`, `from`, `secret` or `configMap` belongs to the companions, so they
	// cannot quote it. Any other output is the module's, and a `template` may quote both.
	//
	// The entry's `suspend`, `timeout` and `approval` apply to both nodes. With `Manual`, a person approves the module's
	// plan, and then the change to the companions.
	//
	// Under `deletionPolicy: Retain`, companions that all hold no data go with the entry, and what the module made stays.
	// Services, Deployments, ConfigMaps, Secrets named by content and other such kinds of Kubernetes hold no data, and
	// neither does an object that says `stateless: true`. If any companion is something else, such as a volume, a generated
	// Secret or a custom resource, they all outlive the claim, and removing the entry is refused.
	//
	// If a new catalog drops all of a type's companions, those that hold data stay under `Retain`, and need approval to go
	// under `Delete`. The others need approval only if the entry is `Manual`.
	companions?: [string]: #Object
	// Every kind that `objects` and `companions` can hold. Crossplane's rights are generated from it. Kubernetes' own
	// cluster-scoped kinds are refused.
	kinds: [...#Kind]
}

// A statement allows actions or a role on resources. The catalog's identity gives it its meaning: the library's takes only
// actions, and `purlin vet` reports a statement that the identity does not take.
//
// A statement with `effect: "Deny"` or a `condition` reaches the identity with `guarded_actions` and `guarded_role` in place
// of `actions` and `role`. So an identity that does not know those fields fails, and grants nothing.
#Statement: {
	// The cloud's actions, such as s3:GetObject.
	actions: [...string]
	// In place of actions: a role that the cloud defines, such as roles/storage.objectViewer.
	role?: string & !=""
	// The resources that it applies to.
	resources: [...string]
	// The default is Allow. A Deny that is removed stays until the pods that had it are gone.
	effect?: "Allow" | "Deny"
	// Values by operator and key, such as StringLike: "s3:prefix": "home/*".
	condition?: [string]: [string]: string | [...string]
	// Variables for each of the workload's containers, unless it sets them itself. A statement that has only these gives the
	// pods no role.
	env?: [=~"^[A-Za-z_]\\w*$"]: string
}

// An output is a value that an entry gives to the rest of its claim. Write `{}` for one that the module gives. Any other has
// one of `template`, `value`, `from`, `secret` and `configMap`. The entry is not Ready until each of its outputs has a
// value.
#Output: {
	// Keeps the value out of every object but a Secret. Two outputs with the same value must agree on this. Purlin checks
	// where it lands when the claim is expanded, and again when the value is filled in.
	sensitive: *false | bool
	// The module's name for it, if that differs.
	name?: string
	// Text made of the other outputs, such as "$(self.host):$(self.port)". No module has to give it.
	template?: string
	// A constant. In a sensitive output it may quote a generated value, as in
	// `"redis://:$(object.auth.password|urlencode)@cache"`. The constant `"$(object.<key>)"` offers one of the type's own
	// Secrets or ConfigMaps to `envFrom` and `volumes`.
	value?: _
	// A CEL expression over one of the type's objects, which it calls `self`. It cannot be sensitive.
	from?: {object: string, expr: string}
	// A key of a Secret in the claim's namespace. When its value changes, the pods that use it roll.
	secret?: {name: string, key: string}
	// The same for a ConfigMap. It cannot be sensitive. It suits an operator such as Rook, which answers an
	// ObjectBucketClaim with a ConfigMap and a Secret of the same name.
	configMap?: {name: string, key: string}
}

// One Kubernetes object that a type or a template makes.
#Object: {
	// The object, without `metadata.namespace`. `$(object.<key>)` is the final name of a sibling.
	manifest: {...}
	// How teardown is ordered. A type gives one object the role Main, which goes after the node's dependants and before what
	// the node needs. A Passing object only goes before what the node needs. An Input goes after the node's Main objects.
	role?: "Main" | "Passing" | "Input"
	// Content makes an immutable Secret or ConfigMap whose name ends in a digest of its data. A type's Secret needs it,
	// unless it is generated. Run makes an object that runs to completion once for each revision of the node, and whose
	// health rule says when it has ended. Its siblings, and an output's `secret.name`, call an object that is named by
	// content `$(object.<key>)`.
	named?: "Content" | "Run"
	// For a type's Secret that has no data: its keys, each with a `length` and an `alphabet`. Each value is drawn once, and
	// stays for as long as the Secret's name does. A sibling Secret's `stringData` or a sensitive output's `value` may quote
	// it as `$(object.<key>.<name>)`.
	generate?: [=~"^[-\\w]+$"]: #Random
	// CEL expressions over the object, which they call `self`. Without them, the kind's usual rule holds. An error in a rule
	// means "not yet".
	//
	// `purlin catalog test`, `simulate` and `diff` evaluate a rule with the controller's report left open. A rule that no
	// report could satisfy fails there, such as `self.stauts.ready`, or a field that one of Kubernetes' own kinds does not
	// have.
	health?: {healthy: string, failed?: string}
	// For a companion: true if it holds no data, and so goes with its entry even under Retain. Purlin knows this of
	// Kubernetes' own kinds.
	stateless?: bool
	// For a custom resource whose status has no `observedGeneration`: the dotted paths of the fields whose change the status
	// never shows.
	//
	// After any other change, such an object is healthy only once its status has been written again and its rule holds. If
	// the rule never stopped holding, the status must also rest for 10 seconds, because an operator may note a change before
	// it starts on it. A change to labels or annotations needs no report, and neither does a change that is undone first.
	//
	// If the status stays as it was for 2 minutes, or has not rested within 10, the entry waits for approval with the reason
	// `ChangeNotShown`. Purlin cannot tell why a status was written, so one that is written for another reason, such as a
	// backup, counts too.
	unreported?: [...=~"^[^.]+(\\.[^.]+)*$"]
	// A sibling from which this object takes each field that its own manifest lacks, except those at the dotted paths in
	// `except`. So what a catalog adds to the sibling reaches this object too. With `instead`, this object takes the
	// sibling's place.
	like?: {object: string, except?: [...string], instead?: bool}
}

// A kind of object that Crossplane must be allowed to write.
#Kind: {
	// Its API group and version.
	apiVersion: string
	// Its name.
	kind: string
	// The plural in the API's paths, if it is irregular.
	resource?: string
}
