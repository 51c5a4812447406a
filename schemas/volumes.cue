package std

// _volumeSpec is the spec of a PersistentVolumeClaim.
_volumeSpec: {
	from: _
	out: {
		accessModes: [[if from.accessMode != _|_ {from.accessMode}, "ReadWriteOnce"][0]]
		resources: requests: storage: from.size
		if from.storageClass != _|_ {storageClassName: from.storageClass}
	}
}

// _volumes works out what a pod's volumes ask of it. The composer has given each one
// that names an infra entry its persistentVolumeClaim, and says if oneNode at a time can mount it.
_volumes: {
	workload: _

	let all = workload.volumes
	let ofInfra = [for n, v in all if v.infra != _|_ {name: n, infra: v.infra}]

	// The start of each one's volumeMount. The kubelet cannot mount one claim as two volumes, so those share the first's name.
	mounts: {for n, v in all {
		(n): {
			name: [if v.infra != _|_ for first in ofInfra if first.infra == v.infra {first.name}, n][0]
			if v.subPath != _|_ {subPath: v.subPath}
		}
	}}
	perPod: {for n, v in all if v.perPod != _|_ {(n): v.perPod}}

	// All pods that mount such a volume meet on one node. The scheduler lets the first go anywhere.
	labels: {for _, v in all if v.oneNode != _|_ if v.oneNode {"volume.platform.purlin.dev/\(v.persistentVolumeClaim)": "mounted"}}
	spec: {
		if len(labels) > 0 {
			affinity: podAffinity: requiredDuringSchedulingIgnoredDuringExecution: [
				for k, v in labels {labelSelector: matchLabels: (k): v, topologyKey: "kubernetes.io/hostname"},
			]
		}

		// A new volume belongs to root, and these pods never run as root.
		if len(ofInfra)+len(perPod) > 0 {
			let s = workload.security
			securityContext: fsGroupChangePolicy: "OnRootMismatch"
			if s.fsGroup == _|_ {securityContext: fsGroup: [if s.runAsGroup != _|_ {s.runAsGroup}, if s.runAsUser != _|_ {s.runAsUser}, 65534][0]}
		}
	}
}

// _stateful gives the objects that take a Deployment's place where each pod has volumes of its own.
_stateful: {
	deployment: _
	perPod:     _

	let Name = deployment.metadata.name
	objects: deployment0: manifest: deployment
	objects: statefulSet: like: {object: "deployment0", instead: true, except: ["spec.strategy", "spec.progressDeadlineSeconds", "spec.paused"]}
	objects: statefulSet: role: "Main"
	objects: statefulSet: manifest: {
		apiVersion: "apps/v1"
		kind:       "StatefulSet"
		metadata:   deployment.metadata
		spec: {
			for k, v in deployment.spec if k == "selector" || k == "template" || k == "replicas" {(k): v}
			serviceName: Name + "-pods"
			// With OrderedReady, a pod that never becomes ready stays until someone deletes it, whatever is released after it.
			// Updates still go one pod at a time.
			podManagementPolicy: "Parallel"
			persistentVolumeClaimRetentionPolicy: {whenDeleted: "Retain", whenScaled: "Retain"}
			volumeClaimTemplates: [for n, v in perPod {metadata: name: n, spec: (_volumeSpec & {from: v}).out}]
		}
	}
	// It only gives each pod a name, so that they can find each other while they start.
	objects: statefulSetService: manifest: {
		apiVersion: "v1"
		kind:       "Service"
		metadata: name: Name + "-pods"
		spec: {clusterIP: "None", publishNotReadyAddresses: true, selector: deployment.spec.selector.matchLabels}
	}
}
