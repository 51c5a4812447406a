//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestFirstInstall(t *testing.T) {
	n := newTenant(t, "team-a")
	c := &scenario.Claim{Tenant: n, Name: "hello"}
	c.Block("infra.assets")
	n.ClaimFile("testdata/hello.yaml")

	c.AwaitBlocked("infra.assets")
	c.Reconcile()
	c.Expect(c.Await(claim.Progressing).Message).To(Equal("app is waiting: infra.assets is applying"))
	c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())
	c.AwaitCondition("Ready", "False")

	c.Release("infra.assets")
	status := c.Settle()
	bucket := c.Outputs("infra.assets")["name"]
	c.Expect(bucket).To(HavePrefix("team-a-hello-assets-"))
	c.Expect(string(status.Outputs["assets"]["name"])).To(Equal(`"` + bucket + `"`))
	c.Expect(c.Env("app")).To(Equal(map[string]string{"BUCKET": bucket}))
	c.Expect(c.Image("app")).To(Equal("ghcr.io/acme/hello:1.4.0"))
	c.Expect(c.Objects(scenario.Pod, "app")).To(HaveLen(1), "the namespace admits only restricted pods")
	c.Expect(scenario.Names(c.Objects(scenario.Service, "app"))).To(ConsistOf("hello"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
	c.AwaitCondition("Ready", "True")
}
