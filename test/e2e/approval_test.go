//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const manualBucket = `infra: {assets: {bucket: {}, approval: Manual}}`

// expectPending expects the bucket to wait for an approval that it does not have, after so many applies.
func expectPending(c *scenario.Claim, applies int) claim.NodeStatus {
	c.T.Helper()
	c.Await(claim.AwaitingApproval)
	c.Reconcile()
	node := c.AwaitNode("infra.assets", claim.AwaitingApproval, "PlanPending")
	c.Expect(c.Object().Annotation(claim.AnnotationApprove)).NotTo(ContainSubstring(node.Approval))
	c.Expect(c.One(scenario.Terraform, "infra.assets").Text("spec", "approvePlan")).To(BeEmpty())
	c.Expect(c.Actions("infra.assets")).To(HaveLen(applies))
	return node
}

func TestPromise7ApprovalCoversOneChange(t *testing.T) {
	c := newTenant(t, "p7").Claim("shop", manualBucket)
	c.Expect(expectPending(c, 0).Message).To(Equal(
		"infra.assets awaits approval of its plan (3 to add, 0 to change, 0 to destroy); run purlin approve shop infra.assets -n p7"))
	c.Approve("infra.assets")
	c.Await(claim.Ready)

	t.Log("Every approval stays on the claim, and none covers a later change, even the same one again.")
	for i, versioning := range []bool{true, false, true} {
		c.Edit(`infra: {assets: {bucket: {versioning: %t}}}`, versioning)
		expectPending(c, i+1)
		c.Approve("infra.assets")
		c.Await(claim.Ready)
	}
	c.Expect(c.Actions("infra.assets")).To(HaveLen(4))
}

func TestApprovalDoesNotCoverAnEditDuringItsApply(t *testing.T) {
	c := newTenant(t, "ap-during").Claim("shop", manualBucket)
	c.Block("infra.assets")
	c.Approve("infra.assets")
	c.AwaitBlocked("infra.assets")
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	c.Reconcile()

	c.Release("infra.assets")
	expectPending(c, 1)
	c.Expect(plane.Cloud.Events(c.Cloud("infra.assets"))).To(ConsistOf(HaveField("Settings", HaveKeyWithValue("versioning", false))))
}

func TestApprovalDoesNotCoverALaterPlan(t *testing.T) {
	c := newTenant(t, "ap-stale").Claim("shop", manualBucket)
	approveLate := func(change func()) {
		old := c.AwaitNode("infra.assets", claim.AwaitingApproval, "PlanPending").Approval
		change()
		awaitNewToken(c, "infra.assets", old)
		c.Annotate(claim.AnnotationApprove, old)
		expectPending(c, 0)
	}

	t.Log("Not one at a new source revision.")
	approveLate(func() { c.Publish(controlplane.ModuleSource, standin.Modules()); c.Reconcile() })

	t.Log("Not one for other inputs.")
	approveLate(func() { c.Edit(`infra: {assets: {bucket: {versioning: true}}}`) })

	c.Approve("infra.assets")
	c.Await(claim.Ready)
}

func TestPendingPlanHoldsTheApp(t *testing.T) {
	c := newTenant(t, "ap-holds").Claim("shop", appWithBucket)
	c.Await(claim.Ready)

	// With outputs from an earlier apply, tofu-controller says Ready while the plan is pending.
	c.Edit(`{app: {image: "shop:2"}, infra: {assets: {approval: Manual, bucket: {versioning: true}}}}`)
	expectPending(c, 1)
	c.Expect(c.Status().Message).To(HavePrefix("app is held at shop:1: infra.assets awaits approval"))
	c.Expect(c.Image("app")).To(Equal("shop:1"))

	c.Approve("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Image("app")).To(Equal("shop:2"))
}

func TestTurningOnDeleteNeedsApproval(t *testing.T) {
	c := newTenant(t, "ap-delete").Claim("shop", manualBucket)
	c.Approve("infra.assets")
	c.Settle()

	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	c.Expect(c.AwaitNode("infra.assets", claim.AwaitingApproval, "DeletePending").Message).To(ContainSubstring("to turn on deletionPolicy: Delete"))
	c.Reconcile()
	c.Expect(destroysBucket(c)).To(BeFalse())
	c.Approve("infra.assets")
	c.Settle()
	c.Expect(destroysBucket(c)).To(BeTrue())

	t.Log("Turning it off needs none, and the old approval does not turn it on again.")
	c.Edit(`infra: {assets: {deletionPolicy: Retain}}`)
	c.Await(claim.Ready)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	c.AwaitNode("infra.assets", claim.AwaitingApproval, "DeletePending")
	bucket := c.One(scenario.Terraform, "infra.assets")
	c.Delete(c.Object())
	c.AwaitGone(bucket)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

func TestApprovingTakesTheApproveVerb(t *testing.T) {
	n := newTenant(t, "ap-verb")
	n.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: developer}
rules: [{apiGroups: [platform.purlin.dev], resources: [appwithinfras], verbs: [get, create, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: developer}
subjects: [{kind: User, name: developer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: approver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "purlin:approver"}
subjects: [{kind: User, name: approver}]`)
	c := n.Claim("shop", manualBucket)
	annotate := func(user, key, value string) error {
		as, err := plane.ClientFor(user)
		c.Expect(err).NotTo(HaveOccurred())
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
		return as.Patch(t.Context(), scenario.Unstructured(c.Object()), client.RawPatch(types.MergePatchType, patch))
	}
	token := c.AwaitNode("infra.assets", claim.AwaitingApproval, "PlanPending").Approval

	refused := MatchError(ContainSubstring("takes the approve verb"))
	c.Expect(annotate("developer", claim.AnnotationApprove, token)).To(refused)
	c.Expect(annotate("developer", claim.AnnotationOverride, "infra.assets=2099-01-01T00:00:00Z")).To(refused)
	c.Expect(annotate("approver", claim.AnnotationApprove, token)).To(Succeed())
	c.Await(claim.Ready)

	t.Log("A developer may still edit an approved claim, and withdraw an approval.")
	c.Expect(annotate("developer", "example.com/note", "hello")).To(Succeed())
	c.Expect(annotate("developer", claim.AnnotationApprove, "")).To(Succeed())
}
