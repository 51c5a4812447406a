package std

import "strings"

// The environment local needs no cloud and no Terraform. It takes no namespace unless it is named.
environments: local: {
	insteadOf: "default"
	values: {
		region:    *"us-east-1" | string
		inCluster: #InCluster
	}
	routes: internal: className: *"internal" | string
	expose: _loadBalancers
	pools:  _pools
}

// In an environment whose values.inCluster is this, bucket, postgres and redis are servers in the claim's namespace.
// Valkey logs each write to its volume. Each bucket has its own server and keys, and that server refuses a write with the
// key of the level read.
#InCluster: {
	// Each needs a shell, and the server's own programs on its PATH.
	images: {
		// {version} stands for the entry's. It must know a user 999.
		postgres: *"docker.io/library/postgres:{version}" | string
		redis:    *"docker.io/valkey/valkey:9.1" | string
		bucket:   *"docker.io/chrislusf/seaweedfs:4.18" | string
	}
	// The class of their volumes. Without it: the cluster's default.
	storageClass?: string
	// The size of a bucket's volume.
	bucketSize: *"10Gi" | string
}

// _server gives the objects of one server, whose volume is at /data and whose generated Secret is $(object.auth).
_server: {
	node:     _
	settings: _
	program:  string
	user:     int
	port:     int
	storage:  string
	memory:   string
	// The keys of its Secret, each of which is also a variable.
	secrets: [...string]
	script: string
	// The rest of its container.
	container: _

	let Port = port
	let Memory = memory
	let Name = node.name
	pods: {"app.kubernetes.io/name": program, "app.kubernetes.io/instance": Name}
	host: "\(Name).\(node.namespace).svc"

	objects: auth: {
		role: "Input"
		generate: {for key in secrets {(key): length: 40}}
		manifest: {apiVersion: "v1", kind: "Secret", metadata: name: Name + "-auth"}
	}
	// An object of its own, and not a volumeClaimTemplate, so that deletionPolicy decides whether it stays.
	objects: data: {
		role: "Input"
		manifest: {
			apiVersion: "v1"
			kind:       "PersistentVolumeClaim"
			metadata: name: Name
			spec: (_volumeSpec & {from: {size: storage, if settings.storageClass != _|_ {storageClass: settings.storageClass}}}).out
		}
	}
	objects: service: manifest: {
		apiVersion: "v1"
		kind:       "Service"
		metadata: name: Name
		spec: {selector: pods, ports: [{name: program, port: Port}]}
	}
	// A Deployment would start a second server on the volume while a deleted pod is still stopping.
	objects: server: role: "Main"
	objects: server: manifest: {
		apiVersion: "apps/v1"
		kind:       "StatefulSet"
		metadata: name: Name
		spec: {
			serviceName: Name
			replicas:    1
			// With OrderedReady, a pod that never becomes ready would not be replaced by its fix.
			podManagementPolicy: "Parallel"
			selector: matchLabels: pods
			template: metadata: labels: pods
			template: spec: {
				affinity:                     _atHome
				automountServiceAccountToken: false
				enableServiceLinks:           false
				securityContext: {
					runAsNonRoot:        true
					runAsUser:           user
					runAsGroup:          user
					fsGroup:             user
					fsGroupChangePolicy: "OnRootMismatch"
					seccompProfile: type: "RuntimeDefault"
				}
				containers: [{
					container
					name: program
					command: ["sh", "-ec", script]
					env: [for k in secrets {name: k, valueFrom: secretKeyRef: {name: "$(object.auth)", key: k}}]
					ports: [{name: program, containerPort: Port}]
					readinessProbe: {periodSeconds: 3, timeoutSeconds: 5}
					resources: {requests: {cpu: "50m", memory: "128Mi"}, limits: memory: Memory}
					securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: drop: ["ALL"]}
					volumeMounts: [{name: "data", mountPath: "/data"}, {name: "tmp", mountPath: "/tmp"}]
				}]
				volumes: [{name: "data", persistentVolumeClaim: claimName: Name}, {name: "tmp", emptyDir: {}}]
			}
		}
	}
}

_serverKinds: [
	{apiVersion: "v1", kind: "Secret"},
	{apiVersion: "v1", kind: "PersistentVolumeClaim"},
	{apiVersion: "v1", kind: "Service"},
	{apiVersion: "apps/v1", kind: "StatefulSet"},
]

_localPostgres: {
	#params: _
	#node:   _
	#env:    _
	if #env.values.inCluster != _|_ {
		let server = _server & {
			node:     #node
			settings: #env.values.inCluster
			program:  "postgres"
			user:     999
			port:     5432
			storage:  "\(#params.storage)Gi"
			memory: {small: "2Gi", medium: "8Gi", large: "32Gi"}[#params.size]
			secrets: ["PASSWORD"]
			// The folder gets its name last, so that a first start that is cut short leaves nothing half made.
			script: """
				if [ ! -d /data/postgres ]; then
				  rm -rf /data/new
				  echo "$PASSWORD" >/tmp/password
				  initdb --pgdata /data/new --encoding UTF8 --username app --pwfile /tmp/password --auth scram-sha-256
				  echo 'host all all all scram-sha-256' >>/data/new/pg_hba.conf
				  echo 'CREATE DATABASE app' | postgres --single -D /data/new -c exit_on_error=on postgres
				  mv /data/new /data/postgres
				fi
				chmod 700 /data/postgres
				exec postgres -D /data/postgres -h '*' -k /tmp
				"""
			container: {
				image: strings.Replace(#env.values.inCluster.images.postgres, "{version}", #params.version, -1)
				readinessProbe: exec: command: ["pg_isready", "--host=127.0.0.1", "--username=app"]
				// On SIGTERM it would wait for its clients to leave.
				lifecycle: preStop: exec: command: ["pg_ctl", "stop", "--pgdata=/data/postgres", "--mode=fast", "--no-wait"]
			}
		}
		kinds:   _serverKinds
		objects: server.objects
		outputs: {
			host: value:     server.host
			port: value:     server.port
			database: value: "app"
			username: value: "app"
			password: value: "$(object.auth.PASSWORD)"
		}
	}
}

_localRedis: {
	#params: _
	#node:   _
	#env:    _
	if #env.values.inCluster != _|_ {
		let mebibytes = {small: 512, medium: 3072, large: 13312}[#params.size]
		let server = _server & {
			node:     #node
			settings: #env.values.inCluster
			program:  "valkey"
			user:     999
			port:     6379
			storage:  "\(2*mebibytes)Mi"
			memory:   "\(mebibytes)Mi"
			secrets: ["REDISCLI_AUTH"]
			// As on ElastiCache, a quarter of the memory is kept free, and only keys that expire are evicted.
			script: """
				exec valkey-server - <<END
				requirepass $REDISCLI_AUTH
				dir /data
				appendonly yes
				maxmemory \(div(3*mebibytes, 4))mb
				maxmemory-policy volatile-lru
				END
				"""
			container: {
				image: #env.values.inCluster.images.redis
				readinessProbe: exec: command: ["valkey-cli", "-e", "ping"]
			}
		}
		kinds:   _serverKinds
		objects: server.objects
		outputs: {
			host: value:     server.host
			port: value:     server.port
			password: value: "$(object.auth.REDISCLI_AUTH)"
		}
	}
}

_localBucket: {
	#params: _
	#node:   _
	#env:    _
	if #env.values.inCluster != _|_ {
		// Most SDKs ask for <bucket>.<endpoint>. The bucket has its pod's name, so a headless Service resolves that too.
		let bucket = #node.name + "-0"
		let server = _server & {
			node:     #node
			settings: #env.values.inCluster
			program:  "seaweedfs"
			user:     1000
			port:     8333
			storage:  #env.values.inCluster.bucketSize
			memory:   "1Gi"
			secrets: ["READ_KEY", "READ_WRITE_KEY"]
			host: _
			// With the default gRPC port, SeaweedFS 4.12 to 4.20 spell the master's address in two ways, and can keep a core busy redirecting to it.
			script: """
				cat >/tmp/users.json <<END
				{"identities": [
				  {"name": "read", "credentials": [{"accessKey": "read", "secretKey": "$READ_KEY"}],
				   "actions": ["Read:\(bucket)", "List:\(bucket)"]},
				  {"name": "readWrite", "credentials": [{"accessKey": "readWrite", "secretKey": "$READ_WRITE_KEY"}],
				   "actions": ["Read:\(bucket)", "List:\(bucket)", "Write:\(bucket)"]}
				]}
				END
				exec weed -logtostderr server -dir=/data -ip=127.0.0.1 -master.port.grpc=19334 -master.peers=none -master.telemetry=false \\
				  -master.volumeSizeLimitMB=64 -volume.max=0 -volume.preStopSeconds=0 \\
				  -s3 -s3.ip.bind=0.0.0.0 -s3.config=/tmp/users.json -s3.domainName=\(host) -s3.iam=false -s3.port.iceberg=0
				"""
			container: {
				image: #env.values.inCluster.images.bucket
				readinessProbe: httpGet: {path: "/healthz", port: 8333}
				// The shell succeeds whatever its command did, so only what it prints tells.
				lifecycle: postStart: exec: command: ["sh", "-c", """
					run() { echo "$1 -name \(bucket) $2" | weed shell -master=127.0.0.1:9333.19334 -filer=127.0.0.1:8888 2>&1; }
					until run s3.bucket.versioning | grep -q Versioning:; do sleep 1; run s3.bucket.versioning | grep -q 'no entry' && run s3.bucket.create; done
					\([if #params.versioning {"run s3.bucket.versioning -enable"}, "run s3.bucket.versioning | grep -q Enabled || exit 0\nrun s3.bucket.versioning -suspend"][0]) | grep -q 'set to'
					"""]
			}
		}
		kinds: [for k in _serverKinds {k}, {apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"}]
		objects: server.objects
		objects: service: manifest: spec: clusterIP: "None"
		// The server also listens on a port for its own parts, which asks for no key.
		objects: network: manifest: {
			apiVersion: "networking.k8s.io/v1"
			kind:       "NetworkPolicy"
			metadata: name: #node.name
			spec: {podSelector: matchLabels: server.pods, ingress: [{ports: [{port: server.port}]}]}
		}
		outputs: {
			name: value:     bucket
			arn: value:      "arn:aws:s3:::" + bucket
			region: value:   #env.values.region
			endpoint: value: "\(server.host):\(server.port)"
			readKey: {sensitive: true, value: "$(object.auth.READ_KEY)"}
			readWriteKey: {sensitive: true, value: "$(object.auth.READ_WRITE_KEY)"}
		}
		access: {read: [_bucketKey & {_level: "read"}], readWrite: [_bucketKey & {_level: "readWrite"}]}
	}
}

_bucketKey: {
	_level: string
	env: {
		AWS_ACCESS_KEY_ID:     _level
		AWS_SECRET_ACCESS_KEY: "$(self.\(_level)Key)"
		AWS_ENDPOINT_URL_S3:   "http://$(self.endpoint)"
		AWS_REGION:            "$(self.region)"
	}
}

// _needsTerraform keeps a type that has no server out of such an environment, unless that names it.
_needsTerraform: {
	#env: _
	if #env.values.inCluster != _|_ {restricted: true}
}
