package catalog

// A database on the platform's PostgreSQL server, and a role that owns it.
types: database: {
	#params: {
		// Raise it to give the role a new password. The old one stops working at once.
		passwordVersion: *1 | int & >=1 @var(password_version)
	}
	#node: _
	#env:  _
	module: {source: "modules", path: "database"}
	vars: {
		name: #node.cloudName
		if #env.values.postgresHost != _|_ {host: #env.values.postgresHost}
	}
	replaces: host: "Refuse"
	// A plan may replace these with nobody asked. One that replaces the database or its role waits.
	stateless: ["random_password.this", "postgresql_grant"]
	outputs: {
		// The server's host name.
		host: {}
		// The database's name.
		database: {}
		// The role's name.
		username: {}
		// The role's password.
		password: {sensitive: true}
	}
}

// A random text of 43 letters and digits.
types: password: {
	#params: {
		// Raise it to get a new one. That needs approval, since data may be encrypted with the old one.
		version: *1 | int & >=1 @var(password_version)
	}
	module: {source: "modules", path: "password"}
	outputs: {
		// The text.
		value: {sensitive: true}
	}
}

// A PersistentVolumeClaim named <claim>-<key>, of the default storage class.
types: disk: {
	#params: {
		// Its size, such as 10Gi.
		size!: string @format(quantity)
	}
	#node: _
	kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
	objects: volume: {
		role: "Main"
		// Many storage classes bind a volume only once a pod wants it, so Pending must open the gate too.
		health: healthy: "self.status.phase != 'Lost'"
		manifest: {
			apiVersion: "v1"
			kind:       "PersistentVolumeClaim"
			metadata: name: "\(#node.claim)-\(#node.key)"
			spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: #params.size}
		}
	}
}
