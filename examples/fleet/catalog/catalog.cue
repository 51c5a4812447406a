// What app teams may ask for, and on what terms. After a change, package it with
// a new --tag and --channel none, and put that version in rollout/rollout.yaml.
package catalog

import "purlin.dev/std"

std.#Catalog

workloads: std.workloads

types: {
	bucket:   std.types.bucket
	network:  std.types.network
	postgres: std.types.postgres
	queue:    std.types.queue
}

environments: [Name=string]: {
	namespaces: ["*-\(Name)"]
	cluster: "main"
	values: region: "eu-west-1"

	// A base names its images without a tag, so this catches one that `images:` did not reach.
	policy: tagged: {
		message: "the image has no tag; set it under images:, and list its path in components/claim-images"
		require: {workloads: _taggedPod, jobs: _taggedPod}
	}
}

_tagged: =~"[:@][^/]+$"
_taggedPod: {
	image: _tagged
	sidecars?: [string]: image?:       _tagged
	initContainers?: [string]: image?: _tagged
}

// What leaves these two is destroyed.
environments: preview: defaults: infra: deletionPolicy: "Delete"
environments: dev: defaults: infra: deletionPolicy:     "Delete"

environments: staging: {}

// Every plan needs approval, and no claim can destroy anything.
environments: prod: floor: {approval: "Manual", deletionPolicy: "Retain"}
