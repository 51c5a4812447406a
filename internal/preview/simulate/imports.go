package simulate

import (
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// handOver makes up the object that a node imports, ready to be taken over, unless there is one.
func (c *Cluster) handOver(claimName string, n *graph.Node) {
	r := n.Import
	if r.Name == "" || c.Get(r.Kind, r.Name) != nil || len(c.Objects(claimName, n.ID)) > 0 {
		return
	}
	o := newObject(r.APIVersion, r.Kind, r.Name)
	for _, wanted := range n.Objects {
		var m resource.Object
		if wanted.Ref == r && json.Unmarshal([]byte(wanted.Manifest), &m) == nil {
			o["spec"] = m["spec"]
		}
	}
	c.Put(With(o, "import", "metadata", "annotations", claim.AnnotationResourceName))
}

// handedOver reports whether an object is nobody's, and marked for a claim to take.
func handedOver(live resource.Object) bool {
	return live.Annotation(claim.AnnotationResourceName) != "" && live.Label(claim.LabelClaim) == "" && live.Controller() == nil
}
