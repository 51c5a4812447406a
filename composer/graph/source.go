package graph

import "github.com/purlin-dev/purlin/composer/claim"

// The kinds of Flux source that can be pinned. A Bucket serves only what it has now.
const (
	SourceAPIVersion = "source.toolkit.fluxcd.io/v1"
	OCIRepository    = "OCIRepository"
	GitRepository    = "GitRepository"
)

// A Source is where a Terraform node's module comes from.
type Source struct {
	// Key is the source's name in the environment, and Path the module's folder in it.
	Key  string `json:"key"`
	Path string `json:"path"`
	// Ref is the Flux source in the claim's namespace. It is set only if the node is to pin it.
	Ref claim.ObjectRef `json:"ref,omitzero"`
	// Digest is the version that the catalog asks for. Without one it is the one that the source has.
	Digest string `json:"digest,omitempty"`
}
