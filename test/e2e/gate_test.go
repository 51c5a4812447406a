//go:build e2e

package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise1Gated(t *testing.T) {
	c := newTenant(t, "p1").Claim("shop", appWithBucket)
	c.Settle()

	t.Log("The image and the bucket change together, and the app stays as it is until the bucket has applied.")
	c.Block("infra.assets")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.AwaitBlocked("infra.assets")
	c.Reconcile()
	c.AwaitNode("app", claim.Held, claim.ReasonBlocked)
	c.Expect(c.Await(claim.Progressing).Message).To(Equal("app is held at shop:1: infra.assets is applying"))
	c.Expect(c.One(scenario.Deployment, "app").Generation()).To(BeEquivalentTo(1))

	c.Release("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	expectInOrder(c.Tenant,
		applied("infra.assets", 1), changed(scenario.Deployment, "app", 1),
		applied("infra.assets", 2), changed(scenario.Deployment, "app", 2))
}

func TestFailingApplyHoldsTheAppUntilItsFix(t *testing.T) {
	c := newTenant(t, "gate-fail").Claim("shop", appWithBucket)
	c.Await(claim.Ready)

	c.Break("infra.assets", "OutOfCapacity")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.Expect(c.Await(claim.Failed).Message).To(MatchRegexp(`^app is held at shop:1: infra.assets failed to apply: .*OutOfCapacity`))

	t.Log("The controller's next try changes neither the status nor the app.")
	mark := c.Mark()
	c.CheckDrift("infra.assets")
	c.Reconcile()
	c.Expect(c.Statuses(mark)).To(HaveEach(And(HaveField("Phase", claim.Failed), HaveField("Message", ContainSubstring("OutOfCapacity")))))
	c.Expect(c.One(scenario.Deployment, "app").Generation()).To(BeEquivalentTo(1))

	c.Release("infra.assets")
	c.Annotate(claim.AnnotationRetry, "infra.assets=1")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets"))
}

func TestHotfixShipsPastALaterFailure(t *testing.T) {
	c := newTenant(t, "gate-hotfix").Claim("shop", appWithBucket)
	c.Settle()

	c.Break("infra.assets", "AccessDenied")
	c.Expect(plane.Cloud.Drift(c.Cloud("infra.assets"))).To(Succeed())
	c.CheckDrift("infra.assets")
	c.Expect(c.AwaitNode("infra.assets", claim.Degraded, "ApplyFailed").Message).To(ContainSubstring("AccessDenied"))

	c.Edit(`app: {image: "shop:1.1"}`)
	c.AwaitNode("app", claim.Ready, "")
	c.Expect(c.Image("app")).To(Equal("shop:1.1"))
	c.Expect(c.Status().Phase).To(Equal(claim.Degraded))
}

func TestOverrideOpensAGateUntilItExpires(t *testing.T) {
	c := newTenant(t, "gate-override").Claim("shop", appWithBucket)
	c.Await(claim.Ready)
	c.Break("infra.assets", "OutOfCapacity")
	c.Annotate(claim.AnnotationOverride, "infra.assets=2020-01-01T00:00:00Z")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.Await(claim.Failed)
	c.Expect(c.Image("app")).To(Equal("shop:1"))

	c.Annotate(claim.AnnotationOverride, "infra.assets="+time.Now().Add(time.Hour).Format(time.RFC3339))
	c.AwaitNode("app", claim.Ready, "")
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	c.Expect(c.Await(claim.Failed).Message).To(ContainSubstring("overridden until"))
}

// While the breaker is open Crossplane drops events, so only the time that the function asks for brings the next reconcile.
func TestGateOpensWithTheBreakerOpen(t *testing.T) {
	c := newTenant(t, "gate-breaker").Claim("shop", appWithBucket)
	c.Await(claim.Ready)
	c.Block("infra.assets")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.AwaitNode("app", claim.Held, claim.ReasonBlocked)
	c.OpenBreaker()
	c.Reconcile()
	c.Expect(lastCall(c).Response.GetMeta().GetTtl().AsDuration()).To(BeNumerically("<=", time.Second))

	c.Release("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	c.Expect(lastCall(c).Response.GetMeta().GetTtl().AsDuration()).To(BeNumerically("<=", 2*time.Second), "an edit must not wait for the breaker")
}

func lastCall(c *scenario.Claim) controlplane.Call {
	_, call := plane.Function.Calls(c.Namespace, c.Name)
	return call
}
