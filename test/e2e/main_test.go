//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var plane *controlplane.Plane

func TestMain(m *testing.M) {
	// Debug logs are on, so that the search for secrets covers them.
	plane = scenario.Start(controlplane.Config{Flux: true, Debug: true})
	os.Exit(scenario.Run(m, plane))
}

// newTenant gives a test a namespace, and runs it beside the others.
func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Helper()
	t.Parallel()
	return scenario.NewTenant(t, plane, namespace)
}
