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

// A second line of defence, in AWS itself, for a module that holds data. The modules'
// own default is off, since a catalog with an older library would never turn it off.
_protected: {
	#node: _
	vars: {if #node.deletionPolicy != "Delete" {deletion_protection: true}}
}

// A module that can take over what exists, with an import block.
_importable: {
	#node: _
	vars: {if #node.importId != _|_ {import_id: #node.importId}}
}

// What a server in a VPC takes: its subnets, which default to the environment's, and who else may connect.
_inVPC: {
	#params: _
	#env:    _
	replaces: subnetIds: "Approve"
	// A catalog may trade the module for objects, which need no subnets.
	objects?: _
	problems: {
		if objects == _|_ && #params.subnetIds != _|_ if len(#params.subnetIds) < 2 {
			subnetIds: "needs subnets in at least two zones; list two, or wire those of a network"
		}
	}
	vars: {
		if #env.values.clusterCidrs != _|_ {allowed_cidrs: #env.values.clusterCidrs}
		if #params.subnetIds == _|_ && #env.values.subnetIds != _|_ {subnet_ids: #env.values.subnetIds}
	}
}

types: {
	// A private bucket: S3, encrypted, or SeaweedFS in the cluster.
	bucket: _aws & _importable & _protected & _localBucket & {
		#env:     _
		objects?: _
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
			// The host and port of its S3 API.
			endpoint: {template: [
				if #env.values.s3Endpoint != _|_ {#env.values.s3Endpoint},
				if #env.values.region != _|_ if #env.values.region =~ "^cn-" {"s3.$(self.region).amazonaws.com.cn:443"},
				"s3.$(self.region).amazonaws.com:443",
			][0]}
			// Whether that endpoint speaks TLS, and nothing else: true or false.
			tls: {template: "\(objects == _|_)"}
		}
		module: path: "bucket"
		stateless: ["aws_s3_bucket_policy", "aws_s3_bucket_public_access_block", "aws_s3_bucket_ownership_controls", "aws_s3_bucket_server_side_encryption_configuration"]

		if #env.values.inCluster == _|_ {
			let list = {actions: ["s3:ListBucket", "s3:GetBucketLocation"], resources: ["$(self.arn)"]}
			access: read: [list, {actions: ["s3:GetObject"], resources: ["$(self.arn)/*"]}]
			access: readWrite: [list, {
				actions: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
				resources: ["$(self.arn)/*"]
			}]
		}
	}
}

types: {
	// An encrypted SQS queue with a dead-letter queue.
	queue: _aws & _importable & _needsTerraform & {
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
		stateless: ["aws_sqs_queue_redrive_policy"]

		let consume = ["sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"]
		access: read: [{actions: consume, resources: ["$(self.arn)"]}]
		access: readWrite: [{actions: [for a in consume {a}, "sqs:SendMessage"], resources: ["$(self.arn)"]}]
	}
}

types: {
	// A VPC with private subnets in two zones, peered with the cluster's if the environment gives clusterVpcId.
	network: _aws & _needsTerraform & {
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
		// Not the VPC or its subnets: what others have built in them depends on their ids.
		stateless: ["aws_route", "aws_route_table", "aws_route_table_association", "aws_vpc_peering_connection", "aws_default_security_group"]
		vars: {if #env.values.clusterVpcId != _|_ {cluster_vpc_id: #env.values.clusterVpcId}}
	}
}

types: {
	// A PostgreSQL database: on RDS, encrypted and open only to its VPC and the environment's clusterCidrs, or in the cluster.
	postgres: _aws & _importable & _protected & _inVPC & _localPostgres & {
		#env:     _
		objects?: _
		#params: {
			// The instance class, or in the cluster the memory limit. A change restarts the database, and needs approval.
			size: *"small" | "medium" | "large" @var()
			// On AWS, subnets in at least two zones. Defaults to the environment's, or else the default VPC's. A change needs
			// approval. The plan fails for subnets in one zone, or outside the server's VPC. In the cluster this does nothing.
			subnetIds?: [...string] @var(subnet_ids)
			// The major version, from 15 on. A change needs approval, and in the cluster is refused.
			version: *"17" | =~"^(1[5-9]|[2-9][0-9])$" @var(engine_version)
			// Storage, in GiB. It cannot shrink, and grows by at least a tenth. Otherwise the plan fails, and names the least size
			// that RDS takes. From 400 GiB, IOPS and throughput rise to the baseline that RDS demands.
			storage: *20 | int & >=20 & <=65536 @var(storage_gib)
			// On AWS, keep a standby in a second zone. In the cluster this does nothing.
			multiAZ: *false | bool @var(multi_az)
		}
		let ssl = [if objects == _|_ {"require"}, "disable"][0]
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
			// The sslmode to connect with: require, or in the cluster disable.
			sslMode: {template: ssl}
			// All of these, as a postgres:// URL.
			url: {sensitive: true, template: "postgres://$(self.username|urlencode):$(self.password|urlencode)@$(self.host):$(self.port)/$(self.database|urlencode)?sslmode=\(ssl)"}
		}
		module: path: "postgres"
		stateless: ["aws_security_group", "aws_db_subnet_group"]
		// Only RDS converts the data to a new major version.
		replaces: {version: [if #env.values.inCluster == _|_ {"Approve"}, "Refuse"][0], size: "Approve"}
	}
}

types: {
	// Valkey, which speaks the Redis protocol: on ElastiCache, encrypted and open only to its VPC and the environment's clusterCidrs, or in the cluster.
	redis: _aws & _inVPC & _localRedis & {
		objects?: _
		#params: {
			// Its memory: 0.5, 3 or 13 GiB. A change needs approval.
			size: *"small" | "medium" | "large" @var()
			// On AWS, subnets in at least two zones. Defaults to the environment's, or else the default VPC's. A change needs
			// approval. The plan fails for subnets in one zone, or outside the server's VPC. In the cluster this does nothing.
			subnetIds?: [...string] @var(subnet_ids)
		}
		outputs: {
			// The server's host name.
			host: {}
			// The port that it listens on.
			port: {}
			// The password of its default user.
			password: {sensitive: true}
			// Whether it speaks TLS, and nothing else: true or false.
			tls: {template: "\(objects == _|_)"}
			// All of these, as a rediss:// URL, or in the cluster a redis:// one.
			url: {sensitive: true, template: [if objects == _|_ {"rediss"}, "redis"][0] + "://:$(self.password|urlencode)@$(self.host):$(self.port)"}
		}
		module: path: "redis"
		stateless: ["aws_security_group", "aws_elasticache_subnet_group"]
		replaces: size: "Approve"
	}
}

// An IAM role for each workload with `access`, which EKS gives to the pods of its ServiceAccount. The environment's values
// rolePermissionsBoundary and rolePath give every role a permissions boundary and a path, such as /purlin/. A new path
// replaces the roles, so it needs approval, and replaces their pods.
workloads: identity: #Identity & _aws & {
	#params: _
	#node:   _
	#env:    _
	outputs: roles: name: "role_arns"
	module: path: "identity"
	stateless: ["aws_iam_role", "aws_iam_role_policy"]
	vars: {
		namespace: #node.namespace
		if #env.values.oidcProviderArn != _|_ {oidc_provider_arn: #env.values.oidcProviderArn}
		if #env.values.rolePath != _|_ {role_path: #env.values.rolePath}
		if #env.values.rolePermissionsBoundary != _|_ {permissions_boundary: #env.values.rolePermissionsBoundary}
	}
	// Pods that run have the old ARN.
	replaces: role_path: "Approve"

	// A catalog may trade the module for objects, or for nothing. The accounts are then its own too.
	objects?: _
	accounts: {
		if objects == _|_ for key, _ in #params.roles {(key): {annotations: "eks.amazonaws.com/role-arn": "$(self.roles.\(key))", onPeers: true}}
	}
	problems: {
		if objects == _|_ {
			let cloudRoles = [for _, g in #params.grants for name in ["role", "guarded_role"] if g[name] != _|_ {g[name]}]
			if #env.values.oidcProviderArn == _|_ {"": "the environment has no oidcProviderArn value, so it cannot grant access"}
			if #env.values.oidcProviderArn != _|_ if len(cloudRoles) > 0 {"": "needs the role \(cloudRoles[0]), and an IAM policy takes only actions; the type is for another cloud"}
		}
	}
}
