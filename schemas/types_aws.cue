package std

// The variables that every AWS module takes. The name and the region are part
// of a resource's identity, so neither may change.
_aws: {
	#node: _
	#env:  _
	vars: {
		name: #node.cloudName
		if #env.values.region != _|_ {region: #env.values.region}
		tags: {
			"platform.purlin.dev/namespace": #node.namespace
			"platform.purlin.dev/claim":     #node.claim
		}
	}
	replaces: region: "Refuse"
	module: source:   "purlin-modules"
}

// A private, encrypted S3 bucket.
types: bucket: _aws & {
	#params: {
		// Keep every version of each object.
		versioning: *false | bool @var()
	}
	outputs: {
		// The bucket's name.
		name: {}
		// The bucket's ARN.
		arn: {}
		// The region that holds it.
		region: {}
	}
	module: path: "bucket"

	let list = {actions: ["s3:ListBucket", "s3:GetBucketLocation"], resources: ["$(self.arn)"]}
	access: read: [list, {actions: ["s3:GetObject"], resources: ["$(self.arn)/*"]}]
	access: readWrite: [list, {
		actions: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
		resources: ["$(self.arn)/*"]
	}]
}

// An encrypted SQS queue with a dead-letter queue.
types: queue: _aws & {
	#params: {
		// Seconds for which a received message is hidden from other consumers.
		visibilityTimeoutSeconds: *30 | int & >=0 & <=43200 @var(visibility_timeout_seconds)
		// Receives after which a message moves to the dead-letter queue.
		maxReceiveCount: *5 | int & >=1 & <=1000 @var(max_receive_count)
	}
	outputs: {
		// The queue's URL.
		url: {}
		// The queue's ARN.
		arn: {}
		// The queue's name.
		name: {}
		// The dead-letter queue's URL.
		deadLetterUrl: {name: "dead_letter_url"}
	}
	module: path: "queue"

	let consume = ["sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"]
	access: read: [{actions: consume, resources: ["$(self.arn)"]}]
	access: readWrite: [{actions: [for a in consume {a}, "sqs:SendMessage"], resources: ["$(self.arn)"]}]
}

// A VPC with private subnets in two zones, peered with the cluster's if the environment gives clusterVpcId.
types: network: _aws & {
	#env: _
	#params: {
		// The address range, from /16 to /26, such as 10.20.0.0/16. It cannot change.
		cidr!: =~"/(1[6-9]|2[0-6])$" @var() @format(cidr)
	}
	outputs: {
		// The VPC's id.
		vpcId: {name: "vpc_id"}
		// The ids of the private subnets, as a list.
		subnetIds: {name: "subnet_ids"}
	}
	module: path:   "network"
	replaces: cidr: "Refuse"
	vars: {if #env.values.clusterVpcId != _|_ {cluster_vpc_id: #env.values.clusterVpcId}}
}

// A private, encrypted RDS PostgreSQL instance, open to its VPC and to the environment's clusterCidrs.
types: postgres: _aws & {
	#env: _
	#params: {
		// The instance class.
		size: *"small" | "medium" | "large" @var()
		// Subnets in at least two zones, usually wired from a network. A change needs approval.
		subnetIds!: [...string] @var(subnet_ids)
		// The major version, from 15 on. A change needs approval.
		version: *"17" | =~"^(1[5-9]|[2-9][0-9])$" @var(engine_version)
		// Storage, in GiB.
		storage: *20 | int & >=20 & <=65536 @var(storage_gib)
		// Keep a standby in a second zone.
		multiAZ: *false | bool @var(multi_az)
	}
	outputs: {
		// The instance's host name.
		host: {}
		// The port that it listens on.
		port: {}
		// The database's name.
		database: {}
		// The owner's user name.
		username: {}
		// The owner's password.
		password: {sensitive: true}
	}
	module: path: "postgres"
	replaces: {subnetIds: "Approve", version: "Approve"}
	vars: {if #env.values.clusterCidrs != _|_ {allowed_cidrs: #env.values.clusterCidrs}}
}

// The implied node that gives each workload with `access` a role of its own.
workloads: identity: #Type & _aws & {
	#node: _
	#env:  _
	#params: {
		roles: _ @var()
	}
	outputs: roles: name: "role_arns"
	module: path: "identity"
	vars: {
		namespace: #node.namespace
		if #env.values.oidcProviderArn != _|_ {oidc_provider_arn: #env.values.oidcProviderArn}
	}
	problems: {
		if #env.values.oidcProviderArn == _|_ {"": "the environment has no oidcProviderArn value, so it cannot grant access"}
	}
}
