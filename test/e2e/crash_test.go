//go:build e2e

package e2e

import (
	"context"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// The function serves every test, so this one runs alone.
func TestFunctionKilledInMidRollout(t *testing.T) {
	n := scenario.NewTenant(t, plane, "crash")
	c, settled := n.Claim("shop", appWithBucket), n.Claim("docs", `app: {image: "docs:1", port: 80}`)
	settled.Settle()
	untouched := versions(settled)
	c.Await(claim.Ready)
	c.Block("infra.assets")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.AwaitBlocked("infra.assets")

	restart := sync.OnceFunc(func() { c.Expect(plane.Function.Start(context.Background())).To(Succeed()) })
	plane.Function.Kill()
	defer restart()
	c.Release("infra.assets")
	c.Eventually(c.History).WithArguments(scenario.Beginning).Should(ContainElement(Satisfy(applied("infra.assets", 2).is)))
	c.Expect(c.One(scenario.Deployment, "app").Generation()).To(BeEquivalentTo(1))

	restart()
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets"))
	settled.Reconcile()
	c.Expect(versions(settled)).To(Equal(untouched), "a new process must give the same answer")
}
