package engine

import (
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// amendments returns the policies' changes to a node's objects, followed by its driver's own.
func (v *view) amendments(n *graph.Node, own func(*driver.Object)) func(*driver.Object) {
	return func(o *driver.Object) {
		for _, p := range v.policies {
			if a, ok := p.(driver.Amender); ok {
				a.Amend(v, n, o)
			}
		}
		if own != nil {
			own(o)
		}
	}
}
