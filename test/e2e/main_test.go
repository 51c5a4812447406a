//go:build e2e

package e2e

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/tools"
)

var plane *controlplane.Plane

func TestMain(m *testing.M) {
	provider, err := tools.Conda(context.Background(), "terraform-provider-local=2.9.0")
	if err != nil {
		log.Fatal(err)
	}
	// Debug logs are on, so that the search for secrets covers them.
	plane = scenario.Start(controlplane.Config{Flux: true, Debug: true})
	if err := plane.OfferProviders(filepath.Join(provider, "plugins")); err != nil {
		plane.Stop()
		log.Fatal(err)
	}
	os.Exit(scenario.Run(m, plane))
}

// newTenant gives a test a namespace, and runs it beside the others.
func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Helper()
	t.Parallel()
	return scenario.NewTenant(t, plane, namespace)
}
