// The benchmark's claim, composed by function-cue: Purlin's objects, with the app
// held until every bucket has applied. The function appends #request.
import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"
)

#request: _

_claim:     #request.observed.composite.resource
_name:      _claim.metadata.name
_namespace: _claim.metadata.namespace
_observed:  #request.observed.resources
_outputs:   #request.context.outputs

_labels: {"platform.purlin.dev/claim": _name, "platform.purlin.dev/node": "app"}
_podLabels: {_labels, "platform.purlin.dev/track": "stable"}
_local: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [{
	matchExpressions: [{key: "liqo.io/type", operator: "NotIn", values: ["virtual-node"]}]
}]

_buckets: {for key, entry in _claim.spec.infra {
	let hash = strings.SliceRunes(hex.Encode(sha256.Sum256("\(_namespace)/\(_name)/\(key)")), 0, 8)
	let stem = "\(_name)-\(key)-\(hash)"
	let ours = {"platform.purlin.dev/claim": _name, "platform.purlin.dev/node": "infra.\(key)"}
	(key): {
		apiVersion: "infra.contrib.fluxcd.io/v1alpha2"
		kind:       "Terraform"
		metadata: {name: stem, labels: ours}
		spec: {
			backendConfig: {inClusterConfig: true, secretSuffix: "\(stem)-bucket"}
			destroyResourcesOnDeletion: false
			disableDriftDetection:      true
			interval:                   "10m"
			path:                       "./bucket"
			retryInterval:              "30s"
			runnerPodTemplate: {
				metadata: annotations: {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
				spec: {affinity: _local, resources: requests: {cpu: "100m", memory: "512Mi"}}
			}
			runnerTerminationGracePeriodSeconds: 90
			serviceAccountName:                  "tf-runner"
			sourceRef: {kind: "OCIRepository", name: "purlin-modules"}
			storeReadablePlan: "json"
			vars: [
				{name: "deletion_protection", value: true},
				{name: "name", value: "\(_namespace)-\(stem)"},
				{name: "region", value: "us-east-1"},
				{name: "tags", value: {"platform.purlin.dev/claim": _name, "platform.purlin.dev/namespace": _namespace}},
				{name: "versioning", value: entry.bucket.versioning},
			]
			writeOutputsToSecret: {
				name:   "\(stem)-outputs"
				labels: ours
				annotations: "liqo.io/skip-reflection": "true"
				outputs: ["arn:arn", "name:name", "region:region"]
			}
		}
	}
}}

_applied: [
	for key, entry in _claim.spec.infra
	if _observed["Terraform/infra.\(key)"] != _|_
	let live = _observed["Terraform/infra.\(key)"].resource
	if live.spec.vars[4].value == entry.bucket.versioning && live.status.observedGeneration == live.metadata.generation
	for c in live.status.conditions
	if c.type == "Ready" && c.reason == "TerraformOutputsWritten" && c.observedGeneration == live.metadata.generation {key},
]
_open: len(_applied) == len(_claim.spec.infra)

_env: {for k, v in _claim.spec.app.env {
	let parts = strings.Split(strings.Trim(v, "$()"), ".")
	(k): _outputs["infra.\(parts[1])"][parts[2]]
}}
_secret: "\(_name)-env-\(strings.SliceRunes(hex.Encode(sha256.Sum256(json.Marshal(_env))), 0, 10))"

_app: {
	"Secret/app": {
		apiVersion: "v1"
		kind:       "Secret"
		metadata: {name: _secret, labels: _labels, annotations: "liqo.io/skip-reflection": "true"}
		immutable: true
		data:      _env
	}
	"Service/app": {
		apiVersion: "v1"
		kind:       "Service"
		metadata: {name: _name, labels: _labels}
		spec: {selector: _labels, ports: [{name: "http", port: _claim.spec.app.port, protocol: "TCP", targetPort: "http"}]}
	}
	"Deployment/app": {
		apiVersion: "apps/v1"
		kind:       "Deployment"
		metadata: {name: _name, labels: _labels, finalizers: ["foregroundDeletion"]}
		spec: {
			progressDeadlineSeconds: 601
			replicas:                1
			selector: matchLabels: _podLabels
			strategy: {type: "RollingUpdate", rollingUpdate: {maxSurge: "25%", maxUnavailable: 0}}
			template: metadata: labels: _podLabels
			template: spec: {
				affinity:                     _local
				automountServiceAccountToken: false
				enableServiceLinks:           false
				serviceAccountName:           "default"
				securityContext: {runAsNonRoot: true, seccompProfile: type: "RuntimeDefault"}
				terminationGracePeriodSeconds: 35
				containers: [{
					name:  "app"
					image: _claim.spec.app.image
					env: [for k, _ in _claim.spec.app.env {name: k, valueFrom: secretKeyRef: {key: k, name: _secret}}]
					ports: [{containerPort: _claim.spec.app.port, name: "http", protocol: "TCP"}]
					lifecycle: preStop: sleep: seconds: 5
					readinessProbe: tcpSocket: port: "http"
					securityContext: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
				}]
			}
		}
	}
}

_used: {for key, o in _buckets {"\(_name)-\(key)": {apiVersion: o.apiVersion, kind: o.kind, resourceRef: name: o.metadata.name}}}

response: desired: resources: {
	for key, o in _buckets {"Terraform/infra.\(key)": {resource: o, ready: "READY_TRUE"}}
	if _open {
		for key, o in _app {(key): {resource: o, ready: "READY_TRUE"}}
	}
	if !_open {
		for key in ["Secret/app", "Service/app", "Deployment/app"] if _observed[key] != _|_ {
			let live = _observed[key].resource
			(key): resource: {
				for field, v in live if field != "metadata" && field != "status" {(field): v}
				metadata: {name: live.metadata.name, labels: _labels}
			}
		}
	}
	for key, used in _used {
		"Usage/\(key)": ready: "READY_TRUE"
		"Usage/\(key)": resource: {
			apiVersion: "protection.crossplane.io/v1beta1"
			kind:       "Usage"
			metadata: {name: "\(_name)-\(strings.SliceRunes(hex.Encode(sha256.Sum256(key)), 0, 10))", labels: _labels}
			spec: {by: {apiVersion: "apps/v1", kind: "Deployment", resourceRef: name: _name}, of: used, replayDeletion: false}
		}
	}
}
response: desired: composite: resource: status: {
	phase: [if _open {"Ready"}, "Progressing"][0]
	outputs: {for node, values in _outputs {
		(strings.TrimPrefix(node, "infra.")): {for k, v in values {(k): "\(base64.Decode(null, v))"}}
	}}
}
