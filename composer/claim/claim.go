// Package claim is the AppWithInfra resource: what a team writes, how it is read
// from a file, what can be wrong with it, and the status that it gets.
package claim

// The claim's type.
const (
	Group      = "platform.purlin.dev"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
	Kind       = "AppWithInfra"
	Plural     = "appwithinfras"
)

// Labels on every object of a node.
const (
	LabelClaim = Group + "/claim"
	LabelNode  = Group + "/node"
)

// LabelInUse is Crossplane's mark on an object that a Usage names. To drop such
// an object wedges the claim: the delete is denied, and nothing else is applied.
const LabelInUse = "crossplane.io/in-use"

// Annotations by which people steer a claim. Each holds a comma-separated list.
const (
	// AnnotationApprove lists approval tokens, as status shows them.
	AnnotationApprove = Group + "/approve"
	// AnnotationRetry lists NODE=TOKEN. A new token tries a failed node again.
	AnnotationRetry = Group + "/retry"
	// AnnotationOverride lists NODE=TIME. Until that time (RFC 3339), the
	// node's dependants ship on its last outputs.
	AnnotationOverride = Group + "/override"
)

// Annotations on every object of a node. They are a stored format, which
// the documentation of package composer describes.
const (
	// AnnotationRecord says, in JSON, which release the object belongs to.
	AnnotationRecord = Group + "/record"
	// AnnotationIntent holds the manifest that was released, to send it again while it is held.
	AnnotationIntent = Group + "/intent"
	// AnnotationFallback holds the last healthy manifest, until a release has passed.
	AnnotationFallback = Group + "/fallback"
	// AnnotationChecksum, on a pod, changes when a Secret or a ConfigMap that its env comes from does.
	AnnotationChecksum = Group + "/checksum"
	// AnnotationGenerated marks a Secret whose data was generated, and says how.
	AnnotationGenerated = Group + "/generated"
	// AnnotationRetained marks an object of a manifests entry that Flux was told not to prune.
	AnnotationRetained = Group + "/retained"
	// AnnotationHandover marks a Service whose ports are being changed, and says which ports of the pods each reaches.
	AnnotationHandover = Group + "/handover"
	// AnnotationSource names the Flux source that an object is a pinned copy of.
	AnnotationSource = Group + "/source"
)

// AnnotationResourceName is Crossplane's mark on what it composes. An object must have it before a claim can take it over.
const AnnotationResourceName = "crossplane.io/composition-resource-name"

// Limits on a claim. They keep its objects below etcd's limit, and a reconcile
// within gRPC's and Crossplane's.
const (
	// MaxSpecBytes is the size of the spec, as JSON.
	MaxSpecBytes = 512 << 10
	// MaxDepth is how deeply values nest.
	MaxDepth = 32
	// MaxNodes is the number of nodes.
	MaxNodes = 320
	// MaxObjects is the number of objects that Crossplane composes, with the Usages. It applies
	// them one by one in each reconcile, and writes no status unless that ends within two minutes.
	MaxObjects = 2000
	// MaxReferences is the number of references to outputs.
	MaxReferences = 2000
	// MaxValues is the number of values in the spec, at any depth.
	MaxValues = 20000
	// MaxEntries is the size of any one map or list.
	MaxEntries = 512
	// MaxFileBytes is the size of a file of claims.
	MaxFileBytes = 32 << 20
)

// A Claim is the part of an AppWithInfra that determines its graph. The shape
// of Spec is the catalog's to define, so it is data as encoding/json decodes it.
type Claim struct {
	Name      string         `json:"name"`
	Namespace string         `json:"namespace"`
	Spec      map[string]any `json:"spec"`
	// Tenant is nil until the claim's Namespace has been read. See [TenantError].
	Tenant *Tenant `json:"tenant,omitempty"`
}
