package std

// What the app, workers and jobs have in common.
#Pod: {
	#Process

	// The container image. Workers and jobs take the app's unless they name one.
	image?: string @format(image)
	// Ids of nodes that must be healthy first. A reference implies its node.
	dependsOn: [...string]
	// Files to mount, by absolute path.
	files: {[string]: string} @refs(sensitive) @keys(absolutePath)
	// Volumes to mount, by name.
	volumes: {[string]: #Volume} @keys(name)
	// Containers that run beside the main one, and start before it.
	sidecars: {[string]: #Container} @keys(name)
	// Containers that run to completion first, in the order of their names.
	initContainers: {[string]: #Container} @keys(name)
	// Cloud permissions, by infra key: a level that the type defines, such as read or readWrite.
	access: {[string]: string}
	// An existing ServiceAccount to run as. Not together with access.
	serviceAccountName?: string @format(serviceAccount)
	// Secrets for pulling images.
	imagePullSecrets: [...string] @format(secretName)
	// When to pull images.
	imagePullPolicy?: "Always" | "IfNotPresent" | "Never"
	// Labels for the pods.
	labels: {[string]: string} @keys(labelKey) @format(labelValue)
	// Annotations for the pods.
	annotations: {[string]: string} @keys(labelKey) @refs()
	// Pods always meet the restricted Pod Security level; these tune them within it.
	security: {
		// The user id. Set it if the image's user is root or a name.
		runAsUser?: int & >=1 & <=2147483647
		// The group id.
		runAsGroup?: int & >=1 & <=2147483647
		// The group that owns mounted volumes. With an infra or perPod volume it defaults to runAsGroup, runAsUser or 65534.
		fsGroup?: int & >=1 & <=2147483647
		// Mount the image read-only.
		readOnlyRootFilesystem?: bool
	}
	// Seconds between asking a pod to stop and killing it.
	terminationGracePeriodSeconds?: int & >=0 & <=86400
	// Where these pods run, in place of the claim's placement.
	placement?: #Placement
	// A node pool that the environment offers.
	pool?: string @format(name)
	// A strategic merge patch of the pod's spec, limited to the fields that the environment allows.
	podPatch?: {...}
}

#Process: {
	// Replaces the image's entrypoint.
	command?: [...string] @refs()
	// Arguments to it.
	args?: [...string] @refs()
	// Environment variables. A value that refers to an output reaches the pod through a Secret.
	env: {[string]: string} @refs(env) @keys(envName)
	// Existing Secrets and ConfigMaps whose every key becomes a variable.
	envFrom: {
		// Names of Secrets.
		secrets?: [...string] @format(secretName) @refs(name)
		// Names of ConfigMaps.
		configs?: [...string] @format(configName) @refs(name)
	}
	// Compute resources, such as cpu: 250m and memory: 512Mi.
	resources?: {
		// What the scheduler reserves.
		requests?: {[string]: int | string} @format(quantity) @keys(resourceName)
		// What the container may not exceed.
		limits?: {[string]: int | string} @format(quantity) @keys(resourceName)
	} @format(resources)
}

#Container: {
	#Process

	// The container image. Defaults to the main container's.
	image?: string @format(image)
	// Take env and envFrom from the main container. Defaults to true if this one runs the same image, at any tag.
	inherit?: bool
	// Volumes of the pod to mount here too: name to path. Files are mounted in every container.
	mounts: {[string]: string} @format(absolutePath)
}

#Volume: {
	// Where the main container sees it.
	mountPath!: string @format(absolutePath)
	// Mount it read-only.
	readOnly?: bool
	// Mount only this folder or file of it.
	subPath?: string @format(subPath)
	// The key of an infra entry that is a volume.
	infra?: string @format(name) @oneOf()
	// A volume for each pod, which is never deleted. The workload is then a StatefulSet.
	perPod?: {
		// How much each holds, such as 10Gi. It cannot change.
		size!: string @format(storage)
		// Their StorageClass. Defaults to the cluster's. It cannot change.
		storageClass?: string @format(objectName)
	} @oneOf()
	// Scratch space that lives as long as the pod.
	emptyDir?: {
		// The most that it may hold.
		sizeLimit?: int | string @format(bytes)
		// Memory keeps it in RAM.
		medium?: "Memory"
	} @oneOf()
	// An existing Secret.
	secret?: string @format(secretName) @refs(name) @oneOf()
	// An existing ConfigMap.
	config?: string @format(configName) @refs(name) @oneOf()
	// An existing PersistentVolumeClaim.
	persistentVolumeClaim?: string @format(objectName) @oneOf()
}
