package driver

import "github.com/purlin-dev/purlin/composer/graph"

// An Amender is a Policy that adds to other nodes' objects what only the cluster can tell.
type Amender interface {
	// Amend may change each object of a node, in the edition that is being bound, before the digest is taken.
	Amend(View, *graph.Node, *Object)
}
