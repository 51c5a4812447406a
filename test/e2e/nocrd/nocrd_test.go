//go:build e2e

package nocrd

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var plane *controlplane.Plane

func TestMain(m *testing.M) {
	plane = scenario.Start(controlplane.Config{WithoutTerraform: true, WithoutLiqo: true})
	os.Exit(scenario.Run(m, plane))
}

// To ask Crossplane for an object of a kind that is not installed would fail the reconcile, and write no status.
func TestSaysThatTheCRDIsMissing(t *testing.T) {
	c := scenario.NewTenant(t, plane, "say-crd").Claim("shop", `
app: {image: "shop:1", env: {BUCKET: $(infra.assets.name)}}
workers: {cache: {image: "cache:1", inherit: false}}
infra: {assets: {bucket: {}}}`)
	c.AwaitNode("infra.assets", claim.Failed, "CRDMissing")
	c.AwaitNode("workers.cache", claim.Ready, "")
	c.Expect(c.Status().Message).To(HavePrefix("app is waiting: infra.assets needs the kind Terraform (infra.contrib.fluxcd.io/v1alpha2)"))
	c.AwaitCondition("Synced", "True")

	c.Expect(plane.InstallTerraform(t.Context())).To(Succeed())
	c.Await(claim.Ready)
}
