//go:build e2e

package e2e

import (
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func TestPromise3Truthful(t *testing.T) {
	c := newTenant(t, "p3").Claim("shop", appWithBucket)
	c.Await(claim.Ready)

	t.Log("The old pods are healthy, but the claim is not Ready until the new ones are.")
	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("shop:2", kubelet.Unready))
	mark := c.Mark()
	c.Edit(`app: {image: "shop:2"}`)
	generation := c.Object().Generation()
	c.Eventually(c.Objects).WithArguments(scenario.Pod, "app").Should(HaveLen(2))
	c.Reconcile()
	c.Expect(c.Await(claim.Progressing).Message).To(HavePrefix("app "))
	c.Expect(c.Statuses(mark)).NotTo(ContainElement(And(HaveField("Phase", claim.Ready), HaveField("ObservedGeneration", BeNumerically(">=", generation)))))
	plane.Kubelet.Steer(c.Namespace, nil)
	c.Await(claim.Ready)

	t.Log("Pods that fail later degrade it.")
	plane.Kubelet.Steer(c.Namespace, kubelet.All(kubelet.Crash))
	c.Expect(c.Await(claim.Degraded).Message).To(HavePrefix("app is short of pods"))
	c.AwaitCondition("Ready", "False")
	plane.Kubelet.Steer(c.Namespace, nil)
	c.Await(claim.Ready)
}

func TestDriftCheckNeitherFlapsNorWrites(t *testing.T) {
	c := newTenant(t, "status-drift").Claim("shop", appWithBucket)
	settled := c.Settle()
	before, mark := versions(c), c.Mark()

	// A check may end between two reconciles. It is repeated until the function has seen one under way.
	var sawCheck atomic.Bool
	defer plane.Function.Intercept(c.Namespace, c.Name, func(call controlplane.Call) {
		for _, r := range call.Request.GetObserved().GetResources() {
			if resource.Object(r.GetResource().AsMap()).Condition("Ready").Text("status") == "Unknown" {
				sawCheck.Store(true)
			}
		}
	})()
	c.Eventually(func() bool { c.CheckDrift("infra.assets"); return sawCheck.Load() }).Should(BeTrue())
	c.Reconcile()
	c.Expect(c.Statuses(mark)).To(HaveEach(Equal(settled)))
	c.Expect(versions(c)).To(Equal(before))
}

// After edits A, B, A, tofu-controller stamps Ready with the newest generation while its outputs are B's.
func TestEditAndUndoWhileApplying(t *testing.T) {
	c := newTenant(t, "status-undo").Claim("shop", appWithBucket)
	c.Await(claim.Ready)
	c.Block("infra.assets")
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	c.AwaitBlocked("infra.assets")
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {bucket: {versioning: false}}}}`)
	c.AwaitNode("app", claim.Held, claim.ReasonBlocked)

	c.Release("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets", "update infra.assets"))
	expectInOrder(c.Tenant, applied("infra.assets", 3), changed(scenario.Deployment, "app", 2))
}

// The API server rejects a status in which a map becomes empty, and the last one would then stay for good.
func TestStatusFollowsAClaimToNothing(t *testing.T) {
	c := newTenant(t, "status-empty").Claim("shop", appWithBucket)
	c.Expect(c.Await(claim.Ready).Outputs).To(HaveKey("assets"))

	c.Edit(`{app: null, infra: null}`)
	status := c.Settle()
	c.Expect(status.Outputs).To(BeEmpty())
	c.Expect(status.Nodes).To(BeEmpty())
	awaitNoObjects(c)
}
