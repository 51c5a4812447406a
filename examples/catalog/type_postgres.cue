package catalog

import "purlin.dev/std"

// A PostgreSQL database: a pod in dev, and an RDS instance elsewhere.
types: postgres: std.types.postgres & {
	#params: _
	#node:   _
	#env:    _

	kinds: [
		{apiVersion: "apps/v1", kind: "StatefulSet"},
		{apiVersion: "v1", kind: "PersistentVolumeClaim"},
		{apiVersion: "v1", kind: "Service"},
		{apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"},
	]

	// A type's objects win over its module.
	if #env.name == "dev" {
		let pods = {"app.kubernetes.io/name": "postgres", "app.kubernetes.io/instance": #node.name}
		let memory = {small: "256Mi", medium: "1Gi", large: "4Gi"}[#params.size]

		outputs: {
			host: from: {object: "service", expr: "self.metadata.name + '.' + self.metadata.namespace + '.svc'"}
			port: from: {object: "service", expr: "self.spec.ports[0].port"}
			database: value: "app"
			username: value: "app"
			// Expansion is pure, so it cannot make up a secret. The server asks for none, and the network policy guards it.
			password: value: "not-checked"
		}

		objects: [string]: manifest: metadata: name: #node.name

		objects: server: {
			role: "Main"
			health: healthy: "self.status.?readyReplicas.orValue(0) == 1 && self.status.currentRevision == self.status.updateRevision"
			manifest: {
				apiVersion: "apps/v1"
				kind:       "StatefulSet"
				spec: {
					serviceName: #node.name
					replicas:    1
					selector: matchLabels: pods
					template: metadata: labels: pods
					template: spec: {
						automountServiceAccountToken: false
						// 999 is the image's postgres user.
						securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999, seccompProfile: type: "RuntimeDefault"}
						containers: [{
							name:  "postgres"
							image: "docker.io/library/postgres:\(#params.version)"
							env: [
								{name: "POSTGRES_DB", value: "app"},
								{name: "POSTGRES_USER", value: "app"},
								{name: "POSTGRES_HOST_AUTH_METHOD", value: "trust"},
								{name: "PGDATA", value: "/data/postgres"},
							]
							ports: [{name: "postgres", containerPort: 5432}]
							readinessProbe: exec: command: ["pg_isready", "--host=127.0.0.1", "--username=app"]
							resources: {requests: {cpu: "100m", "memory": memory}, limits: "memory": memory}
							securityContext: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
							volumeMounts: [{name: "data", mountPath: "/data"}]
						}]
						volumes: [{name: "data", persistentVolumeClaim: claimName: #node.name}]
					}
				}
			}
		}

		// An object of its own, and not a volumeClaimTemplate, so that deletionPolicy decides whether it stays.
		objects: data: {
			role: "Input"
			manifest: {
				apiVersion: "v1"
				kind:       "PersistentVolumeClaim"
				spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "\(#params.storage)Gi"}
			}
		}

		objects: service: manifest: {
			apiVersion: "v1"
			kind:       "Service"
			spec: {selector: pods, ports: [{name: "postgres", port: 5432}]}
		}

		objects: network: manifest: {
			apiVersion: "networking.k8s.io/v1"
			kind:       "NetworkPolicy"
			spec: {
				podSelector: matchLabels: pods
				ingress: [{from: [{podSelector: {}}], ports: [{port: 5432}]}]
			}
		}
	}
}
