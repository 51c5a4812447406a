package catalog

environments: default: {
	namespaces: ["*"]
	// Part of every cloud name. Bucket names are global, so draw your own before the first claim, and never change it.
	cluster: "example"
	values: {
		project:       "example-project"
		projectNumber: "000000000000"
		region:        "europe-west1"
		// The cluster's VPC network. It needs private services access.
		network: "projects/\(project)/global/networks/default"
		// The cluster's workload identity pool, which is named after the cluster's project.
		workloadPool: "\(project).svc.id.goog"
		// Whether a workload with access to a bucket also gets an HMAC key, which S3 clients need.
		hmacKeys: true
	}
	// The modules/ folder beside this file, as purlin package pushes it.
	sources: modules: {}
	expose: {Public: {}, Internal: annotations: "networking.gke.io/load-balancer-type": "Internal"}
}
