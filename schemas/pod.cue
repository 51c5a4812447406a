package std

import "strings"

// _pod builds a pod, and the objects that it mounts and runs as, from a #Pod.
//
// The composer has already sorted `env` into a list whose entries have a value,
// a bound text (one that refers to outputs) or a valueFrom, and `files` into a
// list of {path, key, value or bound}.
_pod: {
	in: _
	// The stem of the supporting objects' names.
	stem: string
	// Whether any of these pods may run on a peer.
	leaves: bool
	// Seconds that a hook takes before the process is asked to stop. They count against the grace period.
	drain: *0 | int

	let w = in.spec
	let shared = [if leaves {"liqo.io/allow-reflection": "true"}, {"liqo.io/skip-reflection": "true"}][0]
	let others = {for name, c in w.sidecars {(name): c}, for name, c in w.initContainers if w.sidecars[name] == _|_ {(name): c}}
	let boundEnv = {
		for e in w.env if e.bound != _|_ {(e.name): e.bound}
		for name, c in others for e in c.env if e.bound != _|_ {"\(name).\(e.name)": e.bound}
	}
	let plainFiles = {for f in w.files if f.value != _|_ {(f.key): f.value}}
	let boundFiles = {for f in w.files if f.bound != _|_ {(f.key): f.bound}}

	volumes: _volumes & {workload: w}
	let Volumes = volumes

	objects: {
		if len(boundEnv) > 0 {
			env: named: "Content"
			env: manifest: {apiVersion: "v1", kind: "Secret", metadata: {name: stem + "-env", annotations: shared}, stringData: boundEnv}
		}
		if len(w.files) > 0 if len(plainFiles) > 0 {
			files: named: "Content"
			files: manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: stem + "-files", annotations: shared}, data: plainFiles}
		}
		if len(w.files) > 0 if len(boundFiles) > 0 {
			secretFiles: named: "Content"
			secretFiles: manifest: {apiVersion: "v1", kind: "Secret", metadata: {name: stem + "-files", annotations: shared}, stringData: boundFiles}
		}
		if in.role != _|_ {
			account: manifest: {
				apiVersion: "v1"
				kind:       "ServiceAccount"
				metadata: name: in.role.serviceAccount
				if in.role.annotations != _|_ {metadata: annotations: in.role.annotations}
			}
		}
	}

	labels: {
		for k, v in w.labels if !strings.HasPrefix(k, "platform.purlin.dev/") {(k): v}
		if in.role.podLabels != _|_ {in.role.podLabels}
		in.node.labels
		if len(w.volumes) > 0 {Volumes.labels}
	}
	annotations: {
		w.annotations

		// A pod reads its role when it is created, so a new role must roll it.
		if in.role != _|_ if in.role.id != "" {"platform.purlin.dev/role": in.role.id}
	}

	let fileMounts = [for f in w.files {
		name: [if f.bound != _|_ {"purlin-secret-files"}, "purlin-files"][0]
		mountPath: f.path
		subPath:   f.key
		readOnly:  true
	}]
	let mainMounts = [for m in fileMounts {m}, for n, v in w.volumes {
		Volumes.mounts[n]
		mountPath: v.mountPath
		if v.readOnly != _|_ {readOnly: v.readOnly}
	}]
	let inits = [
		for group in ["sidecars", "initContainers"] for n, c in w[group] {
			(_container & {pod: w, spec: c, prefix: n + ".", mounts: [for m in fileMounts {m}, for v, p in c.mounts if w.volumes[v] != _|_ {Volumes.mounts[v], mountPath: p}]}).out
			name: n
			// A restartable init container is a sidecar that does not keep a Job from ending.
			if group == "sidecars" {restartPolicy: "Always"}
		},
	]
	let podVolumes = [
		if len(plainFiles) > 0 {name: "purlin-files", configMap: name: "$(object.files)"},
		if len(boundFiles) > 0 {name: "purlin-secret-files", secret: secretName: "$(object.secretFiles)"},
		for n, v in w.volumes if v.perPod == _|_ && Volumes.mounts[n].name == n {
			name: n
			if v.emptyDir != _|_ {emptyDir: v.emptyDir}
			if v.secret != _|_ {secret: secretName: v.secret}
			if v.config != _|_ {configMap: name: v.config}
			if v.persistentVolumeClaim != _|_ {persistentVolumeClaim: claimName: v.persistentVolumeClaim}
		},
	]

	// The main container. A template adds ports and probes.
	main: (_container & {pod: w, spec: w, prefix: "", mounts: mainMounts}).out & {name: in.node.key}

	spec: {if len(w.volumes) > 0 {Volumes.spec}}
	spec: {
		containers: [main]
		if len(inits) > 0 {initContainers: inits}
		if len(w.files)+len(w.volumes) > 0 if len(podVolumes) > 0 {volumes: podVolumes}
		if w.pool != _|_ && !leaves if in.environment.pools[w.pool] != _|_ {in.environment.pools[w.pool]}
		if len(w.imagePullSecrets) > 0 {imagePullSecrets: [for s, _ in {for s in w.imagePullSecrets {(s): true}} {name: s}]}
		if w.terminationGracePeriodSeconds != _|_ {terminationGracePeriodSeconds: w.terminationGracePeriodSeconds + drain}
		if w.terminationGracePeriodSeconds == _|_ && drain > 0 {terminationGracePeriodSeconds: 30 + drain}

		// Always spelt out: once left out, the API server would refill it from the deprecated serviceAccount.
		serviceAccountName: [if in.role != _|_ {in.role.serviceAccount}, if w.serviceAccountName != _|_ {w.serviceAccountName}, "default"][0]
		if w.serviceAccountName == _|_ {automountServiceAccountToken: false}
		enableServiceLinks: false
		securityContext: {
			runAsNonRoot: true
			seccompProfile: type: "RuntimeDefault"
			for k, v in w.security if k != "readOnlyRootFilesystem" {(k): v}
		}
	}

	problems: {
		if in.role != _|_ && w.serviceAccountName != _|_ {
			serviceAccountName: "cannot be set together with access, which gives the pods a ServiceAccount of their own"
		}
		if w.pool != _|_ {
			let pools = [for n, _ in in.environment.pools {n}]
			if leaves {pool: "names nodes of this cluster, so the pods cannot also run on a peer; remove it, or make their placement Local"}
			if !leaves && in.environment.pools[w.pool] == _|_ {
				pool: "environment \(in.environment.name) has no pool \"\(w.pool)\"; it offers " + [if len(pools) > 0 {strings.Join(pools, ", ")}, "none"][0]
			}
		}
		let takenLabels = [for k, _ in w.labels if k =~ #"^(platform\.purlin\.dev/.*|(batch\.kubernetes\.io/)?(job-name|controller-uid)|pod-template-hash)$"# {k}]
		if len(takenLabels) > 0 {labels: "\(takenLabels[0]) is for Purlin or Kubernetes to set; use another key"}
		let takenAnnotations = [for k, _ in w.annotations if k =~ #"^((container\.)?(seccomp|apparmor)\.security\.\w+\.kubernetes\.io/|controller\.kubernetes\.io/pod-deletion-cost$)"# {k}]
		if len(takenAnnotations) > 0 {annotations: "\(takenAnnotations[0]) steers Kubernetes, and cannot be set in a claim; remove it"}
		for n, _ in w.volumes if strings.HasPrefix(n, "purlin-") {
			"volumes.\(n)": "names that start with purlin- are taken; use another"
		}
		for path, mounts in {for m in mainMounts {(m.mountPath): (m.name): true}} if len(mounts) > 1 {
			for i, n in [for n, _ in mounts {n}] if i > 0 {"volumes.\(n).mountPath": "\(path) is mounted twice"}
		}
		for group in ["sidecars", "initContainers"] for n, c in w[group] {
			if n == in.node.key || (group == "initContainers" && w.sidecars[n] != _|_) {
				"\(group).\(n)": "another container of this pod has that name"
			}
			for v, _ in c.mounts if w.volumes[v] == _|_ {
				"\(group).\(n).mounts.\(v)": "there is no such entry under volumes"
			}
			for v, p in c.mounts if w.volumes[v] != _|_ {
				let taken = [for m in fileMounts if m.mountPath == p {p}, for u, q in c.mounts if u < v && q == p {p}]
				if len(taken) > 0 {"\(group).\(n).mounts.\(v)": "\(p) is mounted twice"}
			}
		}
	}
}

_container: {
	pod:    _
	spec:   _
	mounts: _
	// Keeps this container's keys apart in the pod's env Secret.
	prefix: string

	let sources = [
		if spec.envFrom.configs != _|_ for c in spec.envFrom.configs {configMapRef: name: c},
		if spec.envFrom.secrets != _|_ for s in spec.envFrom.secrets {secretRef: name: s},
	]
	out: {
		image: [if spec.image != _|_ {spec.image}, pod.image][0]
		if pod.imagePullPolicy != _|_ {imagePullPolicy: pod.imagePullPolicy}
		if spec.command != _|_ {command: spec.command}
		if spec.args != _|_ {args: spec.args}
		if spec.resources != _|_ {resources: spec.resources}
		if len(sources) > 0 {envFrom: sources}
		if len(mounts) > 0 {volumeMounts: mounts}
		if len(spec.env) > 0 {
			env: [for e in spec.env {
				if e.bound == _|_ {e}
				if e.bound != _|_ {name: e.name, valueFrom: secretKeyRef: {name: "$(object.env)", key: prefix + e.name}}
			}]
		}
		securityContext: {
			allowPrivilegeEscalation: false
			capabilities: drop: ["ALL"]
			if pod.security.readOnlyRootFilesystem != _|_ {readOnlyRootFilesystem: pod.security.readOnlyRootFilesystem}
		}
	}
}

// Spelt out: with a comprehension over a literal list here, CUE keeps every evaluation of a template for good.
_podKinds: [
	{apiVersion: "v1", kind: "Secret"},
	{apiVersion: "v1", kind: "ConfigMap"},
	{apiVersion: "v1", kind: "ServiceAccount"},
]
