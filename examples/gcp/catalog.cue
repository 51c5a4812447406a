// A catalog for Google Cloud. It has not been applied there: see README.md.
package catalog

import "purlin.dev/std"

std.#Catalog

// All of the library's but its identity, which is for AWS.
workloads: {
	service:    std.workloads.service
	job:        std.workloads.job
	manifests:  std.workloads.manifests
	offloading: std.workloads.offloading
}

types: volume: std.types.volume
types: random: std.types.random

// The variables that every module takes. The project and the region are part of a resource's identity, so neither may change.
_google: {
	#node: _
	#env:  _
	vars: {
		name:    #node.cloudName
		project: #env.values.project
		region:  #env.values.region
		labels:  Labels.out
	}
	let Labels = _labels & {node: #node}
	problems: Labels.problems
	replaces: {project: "Refuse", region: "Refuse"}
	module: source: "modules"
}

// A second line of defence for a module that holds data.
_protected: {
	#node: _
	vars: deletion_protection: #node.deletionPolicy != "Delete"
}

// A server with only a private address, in the environment's network.
_private: {
	#env: _
	vars: network:     #env.values.network
	replaces: network: "Refuse"
}
