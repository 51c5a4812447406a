//go:build e2e

package e2e

import (
	"regexp"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise2HeldNotDropped(t *testing.T) {
	c := newTenant(t, "p2").Claim("shop", appWithBucket)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	passed := c.Settle().Node("infra.assets").Passed
	before := versions(c)

	t.Log("A bad edit changes nothing, not even by its good parts.")
	c.Edit(`{app: {image: "shop:2", env: {BUCKET: $(infra.assets.nmae)}}, infra: {assets: {bucket: {versioning: true}}}}`)
	c.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring(`spec.app.env.BUCKET: infra.assets has no output "nmae"; did you mean "name"?`))
	c.Reconcile()
	c.Expect(versions(c)).To(Equal(before))
	c.AwaitCondition("Ready", "False", "a fatal result would leave it True")
	c.Expect(c.Status().Node("infra.assets").Passed).To(Equal(passed), "a response with no status would erase the latch")

	t.Log("Nor does the removal of an entry that is still referred to.")
	c.Edit(`infra: null`)
	c.Await(claim.Invalid)
	c.Reconcile()
	c.Expect(versions(c)).To(Equal(before))

	t.Log("Delete to Retain passes the hold.")
	c.Edit(`infra: {assets: {bucket: {}, deletionPolicy: Retain}}`)
	c.Await(claim.Invalid)
	c.Expect(destroysBucket(c)).To(BeFalse())

	c.Edit(`app: {env: {BUCKET: $(infra.assets.name)}}`)
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

// destroysBucket reports whether deleting the Terraform object of infra.assets would destroy what it made.
func destroysBucket(c *scenario.Claim) bool {
	c.T.Helper()
	return c.One(scenario.Terraform, "infra.assets").Get("spec", "destroyResourcesOnDeletion") == true
}

func TestLostOutputsChangeNothing(t *testing.T) {
	c := newTenant(t, "hold-outputs").Claim("shop", appWithBucket)
	c.Settle()
	c.Delete(c.One(scenario.Secret, "infra.assets"))
	before := versions(c)

	c.Edit(`app: {image: "shop:2"}`)
	c.Expect(c.AwaitNode("infra.assets", claim.Degraded, "OutputMissing").Message).To(ContainSubstring("has no value for its output"))
	c.Reconcile()
	c.Expect(versions(c)).To(Equal(before))

	c.CheckDrift("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
}

// A held object is sent as it was read, and a read can be stale.
func TestStaleHoldIsRefused(t *testing.T) {
	c := newTenant(t, "hold-stale").Claim("shop", appWithBucket)
	c.Await(claim.Ready)
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {approval: Manual, bucket: {versioning: true}}}}`)
	c.Await(claim.AwaitingApproval)

	t.Log("It does not overwrite a change that came after the read.")
	app := scenario.Unstructured(c.One(scenario.Deployment, "app"))
	stop := plane.Function.Intercept(c.Namespace, c.Name, func(controlplane.Call) { _ = plane.RequestReconcile(t.Context(), app) })
	c.Annotate("test.purlin.dev/wake", "1")
	conflict := regexp.MustCompile(`hold-stale.*Deployment.*the object has been modified`)
	c.Eventually(func() (bool, error) {
		logs, err := plane.Logs()
		return conflict.MatchString(logs["crossplane"]), err
	}).WithPolling(2*time.Second).Should(BeTrue(), "Crossplane reports no conflict")
	stop()

	t.Log("It does not bring back an object that was deleted after the read.")
	service := scenario.Unstructured(c.One(scenario.Service, "app"))
	var once sync.Once
	stop = plane.Function.Intercept(c.Namespace, c.Name, func(controlplane.Call) {
		once.Do(func() { c.Expect(plane.Client.Delete(t.Context(), service)).To(Succeed()) })
	})
	c.Annotate("test.purlin.dev/wake", "2")
	refusal := regexp.MustCompile(`hold-stale.*purlin-stale-read.*deleted after Crossplane had read it`)
	c.Eventually(func() (bool, error) {
		logs, err := plane.Logs()
		return refusal.MatchString(logs["crossplane"]), err
	}).WithPolling(2*time.Second).Should(BeTrue(), "Crossplane reports no refusal")
	stop()
	c.Reconcile()
	c.Expect(c.List(scenario.Service)).To(BeEmpty())

	t.Log("The refusal does not stall the rollout.")
	c.Approve("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
}
