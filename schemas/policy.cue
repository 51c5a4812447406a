package std

// A policy is a rule that claims must meet. It never sets a value.
//
// A breach that a claim had before the rule came is tolerated while it gets no worse. Each field is judged on its own, so a
// tolerated breach hides no other. What an edit may do depends on the breach:
//
// - An amount past a bound, such as `replicas` or a total, may stay or move towards the bound.
// - An `image` may take another tag or digest of the same repository, unless that fails another part of the rule.
// - A missing field, a wired parameter or any other value must stay as it is, or meet the rule.
// - A container that a total cannot count may keep or lower its number of pods, or set the amount.
// - If the rule ties fields together, with `if`, `matchN` or a reference, the edit must meet the rule, or change none of the
//   fields that it names but for the image's tag.
//
// Once a fix or a lower amount has been released and is healthy, the old value cannot come back. Until then it can, so a fix
// that fails can be undone. A total that a new rate or a new default takes past its bound is tolerated too. A new default
// that breaks a rule on its own field is not, and `purlin catalog diff` calls that breaking. A claim with more than 500
// breaches is Invalid.
//
// Purlin tells what an edit has changed from `status.accepted`, which holds short digests of the fields of the last valid
// claim. That works even for an edit that arrives together with the policy. A restored claim has no status, so its breach is
// tolerated only if the node's objects are there, at the revision that the claim asks for. That leaves out a rule on the
// fields beside a type, such as `deletionPolicy`, and a claim that is restored without its objects.
#Policy: {
	// What a claim that breaks the rule is told.
	message: string
	// Deny makes a claim with a new breach Invalid. Warn stops nothing, and lists each breach in `status.warnings` and in
	// `purlin vet`.
	action: *"Deny" | "Warn"
	// Patterns of the namespaces that the rule leaves alone, such as "legacy-*".
	exemptNamespaces: [...string]
	// CUE constraints on the claim, after all defaults. `replicas: >=2` refuses an entry without the field, and `replicas?:
	// >=2` applies only where it is set.
	//
	// Quantities and durations compare by value. For one rule or another, write `matchN(>0, [{multiAZ!: true}, {size!:
	// "small"}])`, because a choice with `|` between structs is refused.
	//
	// A constant under `inputs` counts as the parameter that it gives. A wired parameter has no value to check, so a claim
	// cannot wire one that a policy names. The same goes for a variable of a `module` entry that a policy names under
	// `variables`.
	//
	// A rule on a workload sees each value that is in effect, however the claim spells it:
	//
	// - A rule on `port` or `ports` is checked against every port.
	// - A rule on `replicas` is checked against the `min` and `max` of `autoscaling`, and against the replicas of each wave.
	// - A rule on `placement` is checked against the placement of each wave.
	// - A rule on `image`, `resources`, `command`, `args`, `env` or `envFrom` is checked against every container, unless the
	//   policy has its own rule for that field under `sidecars` or `initContainers`.
	require: {
		// Constraints on parameters, by type.
		types: [string]: {...}
		// Constraints on the fields beside a type.
		infra: {...}
		// Constraints on the app and each worker.
		workloads: {...}
		// Constraints on each job.
		jobs: {...}
		// Bounds on what the whole claim adds up to.
		//
		// - `requests` and `limits` have `cpu` and `memory`. They sum every container of every workload and job, of the pods
		//   that a type or an add-on runs, and each add-on's sidecar, at the most replicas. A job counts as one pod, and
		//   init containers count as Kubernetes counts them. A missing request is taken from the limit.
		// - `requests.storage` sums every PersistentVolumeClaim, and each `perPod` volume at the most replicas. A cloud
		//   database's disk is a parameter of its type, so bound it there.
		// - `types.<type>` counts the claim's entries of that type. A `ref` counts for its owner.
		// - `monthlyPrice` sums the prices of the claim's entries.
		totals: {...}
	}
}
