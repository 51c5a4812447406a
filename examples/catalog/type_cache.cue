package catalog

// An encrypted Valkey cache on ElastiCache.
types: cache: {
	module: {source: "modules", path: "cache"}

	// The import took only node_type, replicas and subnet_ids. The platform sets the rest.
	#node: _
	#env:  _
	vars: {
		name: #node.cloudName
		if #env.values.region != _|_ {region: #env.values.region}
		if #env.values.clusterCidrs != _|_ {allowed_cidrs: #env.values.clusterCidrs}
	}
	#params: replicas?: <=2
	replaces: {region: "Refuse", subnetIds: "Approve"}
}
