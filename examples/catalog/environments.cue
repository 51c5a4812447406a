package catalog

// What all environments share.
environments: [Name=string]: {
	namespaces: ["*-\(Name)"]
	cluster: Name
	values: {
		region: "eu-west-1"
		domain: "\(Name).example.com"
	}
	// The modules/ folder beside this file, as purlin package pushes it.
	sources: modules: {}
	routes: {className: "nginx", clusterIssuer: "letsencrypt"}
	defaults: workloads: resources: requests: {cpu: "50m", memory: "64Mi"}
}

// Cheap and disposable: databases are pods, and what is removed is destroyed.
environments: dev: {
	values: oidcProviderArn: "arn:aws:iam::111111111111:oidc-provider/oidc.dev.example.com"
	types: ["bucket", "queue", "postgres"]
	defaults: {
		infra: deletionPolicy: "Delete"
		types: postgres: subnetIds: []
	}
}

// As prod, but smaller, and with no approvals.
environments: staging: {
	values: {
		oidcProviderArn: "arn:aws:iam::222222222222:oidc-provider/oidc.staging.example.com"
		clusterCidrs: ["10.1.0.0/16"]
	}
	let subnets = ["subnet-0a1a1a1a1a1a1a1a1", "subnet-0b1b1b1b1b1b1b1b1"]
	defaults: types: {
		postgres: subnetIds: subnets
		cache: subnetIds:    subnets
	}
	policy: pinned: _pinned
}

// Every plan is approved, nothing is destroyed, and state lives outside the cluster.
environments: prod: {
	values: {
		oidcProviderArn: "arn:aws:iam::333333333333:oidc-provider/oidc.prod.example.com"
		clusterCidrs: ["10.2.0.0/16"]
	}
	floor: {approval: "Manual", deletionPolicy: "Retain"}
	backend: "s3"
	backends: s3: hcl: """
		backend "s3" {
		  bucket       = "example-terraform-state"
		  key          = "{state}.tfstate"
		  region       = "eu-west-1"
		  use_lockfile = true
		}
		"""

	let subnets = ["subnet-0a2a2a2a2a2a2a2a2", "subnet-0b2b2b2b2b2b2b2b2"]
	defaults: {
		workloads: replicas: 2
		types: {
			bucket: versioning: true
			postgres: {subnetIds: subnets, size: "medium", multiAZ: true}
			cache: {subnetIds: subnets, replicas: 1}
		}
	}
	policy: {
		pinned: _pinned
		versioned: {
			message: "prod buckets must keep versions"
			require: types: bucket: versioning: true
		}
		standby: {
			message: "prod databases need a standby"
			require: types: postgres: multiAZ: true
		}
	}
}

_pinned: {
	message: "images need a version or a digest"
	let pinned = =~"[:@][^/]+$" & !~":latest$"
	require: {workloads: image: pinned, jobs: image: pinned}
}
