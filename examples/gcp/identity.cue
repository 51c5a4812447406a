package catalog

import (
	"strings"

	"purlin.dev/std"
)

// A Google service account for each workload with `access`, which Workload Identity gives to the pods of its ServiceAccount.
workloads: identity: std.#Identity & _google & {
	#params: _
	#node:   _
	#env:    _
	module: path: "identity"
	vars: {namespace: #node.namespace, workload_pool: #env.values.workloadPool, hmac_keys: #env.values.hmacKeys}
	outputs: {
		roles: name: "emails"
		keyIds: {name: "hmac_ids", sensitive: true}
		keySecrets: {name: "hmac_secrets", sensitive: true}
	}
	stateless: [
		"google_service_account", "google_service_account_iam_member", "google_storage_hmac_key",
		"google_storage_bucket_iam_member", "google_pubsub_topic_iam_member", "google_pubsub_subscription_iam_member",
	]
	// Pods that run lose their access at once.
	replaces: {workload_pool: "Approve", hmac_keys: "Approve"}

	accounts: {
		for key, _ in #params.roles {(key): annotations: "iam.gke.io/gcp-service-account": "$(self.roles.\(key))"}

		// Cloud Storage's S3 API takes no token of Workload Identity. One key serves all of a workload's buckets.
		for _, g in #params.grants if #env.values.hmacKeys && strings.HasPrefix(g.resources[0], "//storage.googleapis.com/") {
			(g.workload): env: {
				AWS_ACCESS_KEY_ID:     "$(self.keyIds.\(g.workload))"
				AWS_SECRET_ACCESS_KEY: "$(self.keySecrets.\(g.workload))"
				AWS_ENDPOINT_URL_S3:   "https://storage.googleapis.com"
				AWS_REGION:            "auto"
				// Cloud Storage refuses the checksums that AWS's SDKs add unasked.
				AWS_REQUEST_CHECKSUM_CALCULATION: "when_required"
				AWS_RESPONSE_CHECKSUM_VALIDATION: "when_required"
			}
		}
	}
	problems: {
		for _, g in #params.grants if g.role == _|_ {"": "needs actions, a Deny or a condition, and Google Cloud takes only a role on a resource; the type is for another cloud"}
	}
}
