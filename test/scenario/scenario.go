// Package scenario is the fixture of the end-to-end tests: Purlin installed on a control plane, a tenant namespace for
// each test, and claims to apply, edit and wait for.
//
//	func TestMain(m *testing.M) {
//		plane = scenario.Start(controlplane.Config{})
//		os.Exit(scenario.Run(m, plane))
//	}
//
//	func TestBucket(t *testing.T) {
//		t.Parallel()
//		c := scenario.NewTenant(t, plane, "bucket").Claim("shop", `infra: {assets: {bucket: {}}}`)
//		c.Await(claim.Ready)
//	}
//
// No test sleeps or measures time. That something has not happened is shown after Claim.Reconcile, and the order in
// which things did happen by Tenant.History. A test that fails logs how its claims got where they are.
//
// The real tofu-controller works on one object at a time, so a test that blocks an apply must not wait for another.
package scenario

import (
	"context"
	"log"
	"path/filepath"
	"testing"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/tools"
)

// Package returns the manifests that install Purlin with its built-in catalog.
func Package() []string {
	return []string{
		Path("package/configuration/definition.yaml"),
		Path("package/configuration/composition.yaml"),
		Path("package/rbac/*.yaml"),
	}
}

// Path returns the place of a file in the checkout.
func Path(name string) string { return filepath.Join(tools.Root(), filepath.FromSlash(name)) }

// Start builds Purlin and starts a plane that calls it, or ends the process. Without Manifests, it installs Package.
// It calls controlplane.Isolate with the extra programs, so whatever comes before it in main runs twice.
func Start(config controlplane.Config, extra ...string) *controlplane.Plane {
	ctx := context.Background()
	purlin, err := controlplane.BuildPurlin(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if config.Flux {
		extra = append(extra, controlplane.FluxPrograms...)
	}
	controlplane.Isolate(extra...)

	config.Function, config.Record = purlin, true
	if config.Manifests == nil {
		config.Manifests = Package()
	}
	plane, err := controlplane.Start(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	return plane
}

// Run runs the tests, stops the plane, and returns the exit code. A program of the plane that ended by itself fails the run.
func Run(m *testing.M, plane *controlplane.Plane) int {
	defer plane.Stop()
	code := m.Run()
	if err := plane.Err(); err != nil {
		log.Print(err)
		return 1
	}
	return code
}
