package composer

import (
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Probe evaluates a catalog's CEL expression over a manifest that no cluster has
// seen. supplied says whether a cluster could fill in a field that the manifest
// lacks. The value is nil if it depends on such a field. The error says why the
// expression cannot work in any cluster.
func Probe(expr string, manifest resource.Object, supplied func(path []string) bool) (value any, err error) {
	return health.Probe(expr, manifest, supplied)
}
