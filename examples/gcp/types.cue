package catalog

// A private Cloud Storage bucket.
types: bucket: _google & _protected & {
	#params: {
		// Keep every version of each object.
		versioning: *false | bool @var()
	}
	outputs: {
		// The bucket's name.
		name: {}
		// The region that holds it.
		region: {}
		// The host and port of its S3 API.
		endpoint: {template: "storage.googleapis.com:443"}
		// Whether that endpoint speaks TLS, and nothing else: true.
		tls: {template: "true"}
	}
	module: path: "bucket"

	let whole = ["//storage.googleapis.com/projects/_/buckets/$(self.name)"]

	// Clients ask whether their bucket exists, which no role for objects allows.
	let see = {role: "roles/storage.legacyBucketReader", resources: whole}
	access: read: [see, {role: "roles/storage.objectViewer", resources: whole}]
	access: readWrite: [see, {role: "roles/storage.objectUser", resources: whole}]
}

// A Pub/Sub topic with one subscription, and another pair for dead letters.
types: queue: _google & _protected & {
	#env: _
	#params: {
		// Seconds for which a received message is hidden from other consumers.
		visibilityTimeoutSeconds: *30 | int & >=10 & <=600 @var(visibility_timeout_seconds)
		// Receives after which a message moves to the dead-letter topic.
		maxReceiveCount: *5 | int & >=5 & <=100 @var(max_receive_count)
	}
	outputs: {
		// The short name of both the topic and the subscription.
		name: {}
		// The topic to publish to, as projects/<project>/topics/<name>.
		topic: {}
		// The subscription to pull from, as projects/<project>/subscriptions/<name>.
		subscription: {}
		// The subscription that holds the dead letters.
		deadLetterSubscription: {name: "dead_letter_subscription"}
	}
	module: path:         "queue"
	vars: project_number: #env.values.projectNumber
	stateless: ["google_pubsub_topic_iam_member", "google_pubsub_subscription_iam_member"]

	let consume = {role: "roles/pubsub.subscriber", resources: ["//pubsub.googleapis.com/$(self.subscription)"]}
	access: read: [consume]
	access: readWrite: [consume, {role: "roles/pubsub.publisher", resources: ["//pubsub.googleapis.com/$(self.topic)"]}]
}

// A PostgreSQL database on Cloud SQL, with a private address and backups, that speaks only TLS.
types: postgres: _google & _protected & _private & {
	#params: {
		// Its memory: 3.75, 8 or 32 GiB. A change restarts the database, and needs approval.
		size: *"small" | "medium" | "large" @var()
		// The major version, from 15 on. A change needs approval.
		version: *"17" | =~"^(1[5-9]|[2-9][0-9])$" @var(engine_version)
		// Storage, in GiB. It cannot shrink.
		storage: *20 | int & >=20 & <=65536 @var(storage_gib)
		// Keep a standby in a second zone. A change restarts the database, and needs approval.
		multiAZ: *false | bool @var(multi_az)
	}
	outputs: {
		// The instance's private address.
		host: {}
		// The port that it listens on.
		port: {}
		// The database's name.
		database: {}
		// The owner's user name.
		username: {}
		// The owner's password.
		password: {sensitive: true}
		// The sslmode to connect with: require.
		sslMode: {template: "require"}
		// All of these, as a postgres:// URL.
		url: {sensitive: true, template: "postgres://$(self.username|urlencode):$(self.password|urlencode)@$(self.host):$(self.port)/$(self.database|urlencode)?sslmode=require"}
	}
	module: path: "postgres"
	replaces: {version: "Approve", size: "Approve", multiAZ: "Approve"}
}

// Redis on Memorystore, with a private address, a password and snapshots.
types: redis: _google & _protected & _private & {
	#params: {
		// Its memory: 1, 3 or 13 GiB. A change needs approval.
		size: *"small" | "medium" | "large" @var()
		// Speak only TLS. Clients must then trust the output caCert. It cannot change.
		tls: *true | bool
	}
	outputs: {
		// The server's private address.
		host: {}
		// The port that it listens on.
		port: {}
		// The password of its default user.
		password: {sensitive: true}
		// Whether it speaks TLS, and nothing else: true or false.
		tls: {template: "\(#params.tls)"}
		// The authorities that sign its certificate, as PEM. Without TLS it is empty.
		caCert: {name: "ca_cert"}
		// All but caCert, as a rediss:// URL, or without TLS a redis:// one.
		url: {sensitive: true, template: [if #params.tls {"rediss"}, "redis"][0] + "://:$(self.password|urlencode)@$(self.host):$(self.port)"}
	}
	module: path: "redis"
	vars: tls:    #params.tls
	replaces: {size: "Approve", tls: "Refuse"}
}
