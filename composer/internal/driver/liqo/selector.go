package liqo

import (
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// spellOutAllPeers gives an offloading that has no selector one with no terms, which selects every peer. Liqo admits
// an object without one, but then cannot add its finalizer, and so never offloads the namespace. This is no part of
// the revision, so it also mends what an earlier release, or an older catalog, has made.
func spellOutAllPeers(_ *driver.Record, manifest resource.Object) {
	if manifest.Get("spec", "clusterSelector") == nil {
		manifest.Set([]any{}, "spec", "clusterSelector", "nodeSelectorTerms")
	}
}
