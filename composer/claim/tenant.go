package claim

// Annotations by which the platform gives a Namespace its allowances. Each holds a comma-separated list.
const (
	// AnnotationAllowedHosts lists the hosts and wildcards that the namespace's routes may serve.
	AnnotationAllowedHosts = Group + "/allowed-hosts"
	// AnnotationAllowedRanges lists the address ranges that are the namespace's own.
	AnnotationAllowedRanges = Group + "/allowed-ranges"
)

// AnnotationShareHosts lists, on an Ingress or an HTTPRoute, patterns of the namespaces that may serve its hosts too.
const AnnotationShareHosts = Group + "/share-hosts-with"

// A Tenant is what an expansion reads of a claim's Namespace.
type Tenant struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// TenantKeys names the labels and annotations that an expansion reads.
type TenantKeys struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// Read returns only those of a Namespace, so that a change to any other expands no claim again.
func (k TenantKeys) Read(namespace map[string]any) *Tenant {
	metadata, _ := namespace["metadata"].(map[string]any)
	pick := func(field string, keys []string) map[string]string {
		all, _ := metadata[field].(map[string]any)
		picked := map[string]string{}
		for _, key := range keys {
			if text, ok := all[key].(string); ok {
				picked[key] = text
			}
		}
		return picked
	}
	return &Tenant{Labels: pick("labels", k.Labels), Annotations: pick("annotations", k.Annotations)}
}

// A TenantError says that a claim cannot be expanded without its Tenant. Read
// the Keys of its Namespace, and expand it again. Err is for a caller that cannot.
type TenantError struct {
	Keys TenantKeys
	Err  error
}

func (e *TenantError) Error() string { return e.Err.Error() }
func (e *TenantError) Unwrap() error { return e.Err }
