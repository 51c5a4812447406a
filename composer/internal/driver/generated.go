package driver

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// Generated reports whether an object in the cluster is a Secret whose data was generated.
func Generated(o *Object) bool {
	return Is(Secret(""), o.Ref) && o.Live.Annotation(claim.AnnotationGenerated) != ""
}

// fillGenerated returns text with the values of a node's generated Secrets, or nil until they are all stored.
func fillGenerated(n *Node, text string) (value ref.Value, salt string) {
	stored := true
	text = ref.Fill(text, func(r ref.Ref) (ref.Value, bool) {
		key, name, _ := r.Generated()
		var v ref.Value
		if o := n.Newest(key); o != nil {
			v, salt = ReadSecretKey(o.Live, name), salt+o.Live.UID()
		}
		stored = stored && v != nil
		return v, v != nil
	})
	if !stored {
		return nil, ""
	}
	return ref.String(text), salt
}
