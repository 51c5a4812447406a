//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func TestPromise5DataStays(t *testing.T) {
	c := newTenant(t, "p5").Claim("shop", `infra: {assets: {bucket: {}}}`)
	name := c.Await(claim.Ready).Outputs["assets"]["name"]
	remove := func() {
		bucket := c.One(scenario.Terraform, "infra.assets")
		c.Edit(`infra: null`)
		c.AwaitGone(bucket)
	}

	t.Log("A removed entry is retained, and putting it back finds its state.")
	remove()
	c.Edit(`infra: {assets: {bucket: {}}}`)
	c.Expect(c.Await(claim.Ready).Outputs["assets"]["name"]).To(Equal(name))

	t.Log("Put back with other settings, it changes nothing unasked, and cannot destroy meanwhile.")
	remove()
	c.Edit(`infra: {assets: {bucket: {versioning: true}, deletionPolicy: Delete}}`)
	c.Expect(c.Await(claim.AwaitingApproval).Message).To(ContainSubstring("it found a retained state"))
	c.Expect(destroysBucket(c)).To(BeFalse())
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
	c.Approve("infra.assets")
	c.Settle()

	t.Log("With Delete in force, removal destroys.")
	remove()
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets", "destroy infra.assets"))
}

func TestRemovedEntryOutlivesThePodsThatUseIt(t *testing.T) {
	c := newTenant(t, "rm-last").Claim("shop", appWithBucket)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	c.Settle()
	bucket := c.One(scenario.Terraform, "infra.assets")

	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("shop:2", kubelet.Unready))
	c.Edit(`{app: {image: "shop:2", env: null}, infra: null}`)
	c.Expect(c.AwaitNode("infra.assets", claim.Removing, "StillNeeded").Message).To(Equal("infra.assets stays until app no longer uses it"))
	c.Reconcile()
	c.Expect(c.History(scenario.Beginning)).NotTo(ContainElement(Satisfy(deleting(bucket).is)))

	plane.Kubelet.Steer(c.Namespace, nil)
	c.AwaitGone(bucket)
	c.Expect(c.Settle().Nodes).To(HaveLen(1))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "destroy infra.assets"))
}

// To leave out an object that a Usage names would stop Crossplane from applying anything else.
func TestRemovalWaitsForSomeoneElsesUsage(t *testing.T) {
	c := newTenant(t, "rm-in-use").Claim("shop", `{app: {image: "shop:1"}, infra: {assets: {bucket: {}}}}`)
	c.Await(claim.Ready)
	bucket := c.One(scenario.Terraform, "infra.assets")
	c.Apply(`
apiVersion: protection.crossplane.io/v1beta1
kind: Usage
metadata: {name: audit}
spec:
  reason: kept for the audit
  of: {apiVersion: %s, kind: Terraform, resourceRef: {name: %s}}`, bucket.Ref().APIVersion, bucket.Ref().Name)
	c.Eventually(func() string { return c.One(scenario.Terraform, "infra.assets").Label("crossplane.io/in-use") }).Should(Equal("true"))

	c.Edit(`infra: null`)
	c.Expect(c.AwaitNode("infra.assets", claim.Removing, "InUse").Message).To(Equal("infra.assets stays until Usage audit no longer uses it"))
	c.Reconcile()
	c.Edit(`app: {image: "shop:2"}`)
	c.AwaitNode("app", claim.Ready, "")
	c.Expect(c.Image("app")).To(Equal("shop:2"))

	c.Delete(c.Get(scenario.Usage, "audit"))
	c.AwaitGone(bucket)
	c.Await(claim.Ready)
}

func TestFailedDestroyStaysVisible(t *testing.T) {
	c := newTenant(t, "rm-fails").Claim("shop", `infra: {assets: {bucket: {}, deletionPolicy: Delete}}`)
	c.Await(claim.Ready)
	c.Break("infra.assets", "BucketNotEmpty")
	c.Edit(`infra: null`)
	c.Expect(c.Await(claim.Degraded).Message).To(MatchRegexp(`^infra.assets cannot be removed: .*BucketNotEmpty`))

	mark := c.Mark()
	c.Reconcile()
	c.Expect(c.Statuses(mark)).To(HaveEach(HaveField("Nodes", ConsistOf(HaveField("Reason", claim.ReasonDestroyFailed)))))

	c.Release("infra.assets")
	c.Expect(c.Await(claim.Ready).Nodes).To(BeEmpty())
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "destroy infra.assets"))
}
