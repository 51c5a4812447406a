package std

// What the app, workers and jobs have in common.
#Pod: {
	#Process

	// The container image. Workers and jobs take the app's unless they name one.
	image?: string @format(image)
	// Ids of nodes that must be healthy first, such as infra.db or workers.cart. A reference to an output adds its node by
	// itself. A cycle is an error.
	dependsOn: [...string]
	// Files to mount, by absolute path. References are filled in as in env, and $$(a.b) is the text $(a.b). Any other dollar
	// sign stays as it is, so $(NAME) is not a variable here.
	files: {[string]: string} @refs(sensitive) @keys(absolutePath)
	// Volumes to mount, by name.
	volumes: {[string]: #Volume} @keys(name)
	// Containers that run beside the main one. They start before it, and stop after it.
	sidecars: {[string]: #Container} @keys(name)
	// Containers that run to completion first, in the order of their names.
	initContainers: {[string]: #Container} @keys(name)
	// Cloud permissions, by infra key: a level that the type defines, such as read or readWrite for a bucket or a queue. The
	// workload gets a ServiceAccount and a role of its own, which always go with the claim. A grant is added before the pods
	// that need it and removed after those that had it. So a held or rolled-back workload keeps its access, and exchanging one
	// grant for another takes two applies. On AWS a role has room for about 75 buckets. In the environment local, each
	// container gets AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_ENDPOINT_URL_S3 and AWS_REGION, unless it sets them itself.
	access: {[string]: string}
	// An existing ServiceAccount to run as. Without one, pods get no ServiceAccount token. It cannot be used together with
	// access.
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
		// Mount the image read-only. Workers and jobs that inherit this also get the app's emptyDir volumes, such as one for
		// /tmp.
		readOnlyRootFilesystem?: bool
	}
	// Seconds between asking a pod to stop and killing it.
	terminationGracePeriodSeconds?: int & >=0 & <=86400
	// Where these pods run, in place of the claim's placement.
	placement?: #Placement
	// A node pool that the environment offers, such as gpu.
	pool?: string @format(name)
	// A strategic merge patch of the pod's spec, limited to the fields that the environment allows. The main container is
	// named app, or after the worker's or job's key. A patch cannot add a container, and takes no reference and no directive
	// such as $patch.
	podPatch?: {...}
}

#Process: {
	// Replaces the image's entrypoint.
	command?: [...string] @refs()
	// Arguments to it.
	args?: [...string] @refs()
	// Environment variables. A value that refers to an output reaches the pod through an immutable Secret, which holds only
	// what this workload asked for, so old pods keep their values. A key of your own Secret or ConfigMap is copied there too
	// if it has a filter or text around it: the workload then waits for the key, and a rollback restores the old value. A key
	// that is the whole value is not copied, so any pod that starts gets the latest. The kubelet reads $$ as $, so the pod's
	// spec shows such dollar signs doubled. A value with both an output and a $(NAME) is split into extra variables, named
	// PURLIN_1_<NAME> and so on.
	env: {[string]: string} @refs(env) @keys(envName)
	// Existing Secrets and ConfigMaps whose every key becomes a variable. They are not copied, so any pod that starts gets the
	// latest values. In place of a name, an item may be an output that names one, with no text around it and not from another
	// claim's entry. That object is copied, so held and rolled-back pods keep its old values.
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
	// Take env and envFrom from the main container. This container's own values win. Defaults to true if it runs the same
	// image, at any tag.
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
	// The key of an infra entry that is a volume. The workload or job waits for that entry.
	infra?: string @format(name) @oneOf()
	// A volume for each pod. The workload is then a StatefulSet, whose pods are replaced one at a time, with no canary or
	// waves. These volumes are never deleted, not even by fewer replicas. If you delete one, its pod starts again with an
	// empty one. When you add the first perPod volume or remove the last, the old pods serve until the new ones are healthy.
	// Any other change to them is refused.
	perPod?: {
		// How much each holds, such as 10Gi. It cannot change: to grow the volumes, raise the request of each
		// PersistentVolumeClaim.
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
	// An existing Secret. Kubernetes updates its files in place, so a change replaces no pod. If an output names it, the pods
	// get a copy, and a change does replace them.
	secret?: string @format(secretName) @refs(name) @oneOf()
	// An existing ConfigMap. A change to it reaches the pods as that of a secret volume does.
	config?: string @format(configName) @refs(name) @oneOf()
	// An existing PersistentVolumeClaim.
	persistentVolumeClaim?: string @format(objectName) @oneOf()
}
