package driver

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Use is an object that a Usage keeps.
type Use struct {
	claim.ObjectRef
	// Namespace is set only if it is not the claim's.
	Namespace string `json:"namespace,omitempty"`
}

// Key is the object's key, which for one of another namespace is never that of one of the claim's.
func (u Use) Key() string {
	if u.Namespace == "" {
		return KeyOf(u.ObjectRef)
	}
	return u.Namespace + ":" + KeyOf(u.ObjectRef)
}

// EntryDigest stands for an entry of a claim, and means nothing to those who cannot read that claim.
func EntryDigest(owner resource.Object, id string) string {
	return digest.Of(2*DigestDigits, owner.Text("metadata", "namespace"), owner.UID(), id)
}
