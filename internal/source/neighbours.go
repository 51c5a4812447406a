package source

import (
	"iter"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// Names yields each object whose name is known before it is released, with the
// id of its node. Only one claim of a namespace can have each.
func (c Claim) Names() iter.Seq2[claim.ObjectRef, string] {
	return func(yield func(claim.ObjectRef, string) bool) {
		if c.Graph == nil {
			return
		}
		for _, n := range c.Graph.Nodes {
			objects := slices.Clone(n.Objects)
			for _, stage := range n.Stages {
				objects = append(objects, stage.Objects...)
			}
			for _, o := range objects {
				if o.Naming == "" && !yield(o.Ref, n.ID) {
					return
				}
			}
		}
	}
}

// Overlaid returns the namespaces in which a claim is given twice. Their claims
// are for several clusters, and nothing says which of them would meet.
func Overlaid(claims []Claim) map[string]bool {
	overlaid, seen := map[string]bool{}, map[[2]string]bool{}
	for _, c := range claims {
		key := [2]string{c.Namespace, c.Name}
		if seen[key] {
			overlaid[c.Namespace] = true
		}
		seen[key] = true
	}
	return overlaid
}
