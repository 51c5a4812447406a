//go:build e2e

package liqo

import (
	"slices"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

const borrowing = `{app: {image: "web:1"}, placement: {strategy: Remote}}`

// expectGoneFirst waits until both objects are gone, and checks that the first was before the second began to go.
func expectGoneFirst(n *scenario.Tenant, first, second resource.Object) {
	n.T.Helper()
	n.AwaitGone(first, second)
	history := n.History(scenario.Beginning)
	gone := slices.IndexFunc(history, func(c scenario.Change) bool { return c.Object.UID() == first.UID() && c.Type == watch.Deleted })
	going := slices.IndexFunc(history, func(c scenario.Change) bool {
		return c.Object.UID() == second.UID() && (c.Object.Terminating() || c.Type == watch.Deleted)
	})
	n.Expect(gone).To(BeNumerically("<", going), "%s must be gone before %s goes", first.Ref(), second.Ref())
}

func twoOwners(n *scenario.Tenant) {
	first := n.Claim("first", `offloading: {}`)
	first.Settle()
	offloading := first.One(offloadingKind, "offloading")

	second := n.Claim("second", `{app: {image: "web:1"}, placement: {strategy: Remote}, offloading: {podOffloadingStrategy: LocalAndRemote}}`)
	second.Expect(second.AwaitNode("offloading", claim.Failed, "NameTaken").Message).To(ContainSubstring("already owned by the claim first"))
	second.Reconcile()
	n.Expect(n.Get(offloadingKind, "offloading")).To(Equal(offloading))
	n.Expect(second.Objects(scenario.Deployment, "app")).To(BeEmpty())

	second.Edit(`offloading: null`)
	second.Await(claim.Ready)
	first.Await(claim.Ready)
}

func ownerDeletedWithRetain(n *scenario.Tenant) {
	borrower := n.Claim("borrower", borrowing)
	n.Expect(borrower.AwaitNode("offloading", claim.Failed, "NotOffloaded").Message).To(ContainSubstring("add offloading to one claim"))
	owner := n.Claim("owner", `offloading: {}`)
	owner.Settle()
	borrower.Settle()
	offloading := owner.One(offloadingKind, "offloading")

	// With no Usage left, only retention keeps it.
	n.Delete(owner.Object())
	n.Eventually(func() resource.Object { return n.Get(offloadingKind, "offloading").Controller() }).Should(BeNil())
	borrower.Settle()
	usage := borrower.One(scenario.Usage, "app")
	n.Delete(borrower.Object())
	n.AwaitGone(usage)

	// A claim of the same name takes it back.
	owner = n.Claim("owner", `offloading: {}`)
	owner.Settle()
	n.Expect(owner.One(offloadingKind, "offloading").UID()).To(Equal(offloading.UID()))
	n.Expect(owner.One(offloadingKind, "offloading").Controller().Text("uid")).To(Equal(owner.Object().UID()))
}

func retainedUserEndsAForegroundDeletion(n *scenario.Tenant) {
	n.Claim("owner", `infra: {b: {bucket: {}, shareWith: [web]}}`)
	c := n.Claim("web", `{offloading: {dependsOn: [infra.b]}, infra: {b: {ref: {claim: owner, key: b}}}}`)
	c.Settle()
	self, usage := c.Object(), c.One(scenario.Usage, "offloading")

	n.Delete(self, client.PropagationPolicy("Foreground"))
	n.AwaitGone(self)
	n.Expect(c.One(scenario.Usage, "offloading").Terminating()).To(BeFalse(), "the retained offloading still uses the bucket")
	n.Delete(n.Get(offloadingKind, "offloading"))
	n.AwaitGone(usage)
}

func ownerDeletedWithDelete(n *scenario.Tenant) {
	owner, borrower := n.Claim("owner", `offloading: {deletionPolicy: Delete}`), n.Claim("borrower", borrowing)
	borrower.Settle()
	offloading, app := owner.One(offloadingKind, "offloading"), borrower.One(scenario.Deployment, "app")
	n.Expect(borrower.One(scenario.Usage, "app").Text("spec", "of", "kind")).To(Equal(offloadingKind.Kind))
	n.Eventually(func() error {
		return plane.Client.Delete(n.T.Context(), scenario.Unstructured(offloading), client.DryRunAll)
	}).
		Should(MatchError(ContainSubstring("in-use")))

	n.Delete(owner.Object())
	n.Eventually(owner.Object).Should(BeNil())
	borrower.Edit(`app: {image: "web:2"}`)
	borrower.Await(claim.Ready)

	n.Delete(borrower.Object())
	expectGoneFirst(n, app, offloading)
}

func immutableFieldsAreRefused(n *scenario.Tenant) {
	c := n.Claim("web", `offloading: {namespaceMappingStrategy: SelectedName, remoteNamespaceName: there}`)
	c.Await(claim.Ready)
	for _, edit := range []struct{ patch, message string }{
		{`offloading: {remoteNamespaceName: elsewhere}`, `cannot change its remoteNamespaceName from "there" to "elsewhere"`},
		{`offloading: {namespaceMappingStrategy: null, remoteNamespaceName: null}`, `cannot change its namespaceMappingStrategy from "SelectedName" to "DefaultName"`},
	} {
		c.Edit(edit.patch)
		c.Expect(c.AwaitNode("offloading", claim.Failed, claim.ReasonChangeRefused).Message).To(ContainSubstring(edit.message))
		c.AwaitCondition("Synced", "True", "nothing reached Liqo's webhook")
	}

	c.Edit(`offloading: {namespaceMappingStrategy: SelectedName, remoteNamespaceName: there, podOffloadingStrategy: LocalAndRemote}`)
	c.Await(claim.Ready)
	c.Expect(c.One(offloadingKind, "offloading").Text("spec", "podOffloadingStrategy")).To(Equal("LocalAndRemote"))
}

func removalIsGuarded(n *scenario.Tenant) {
	c := n.Claim("web", `{app: {image: "web:1"}, placement: {strategy: Remote}, offloading: {}}`)
	c.Settle()
	offloading := c.One(offloadingKind, "offloading")

	c.Edit(`offloading: null`)
	c.AwaitNode("offloading", claim.Failed, claim.ReasonChangeRefused)
	c.Edit(`placement: null`)
	c.AwaitNode("app", claim.Ready, "")
	c.Expect(c.AwaitNode("offloading", claim.Removing, claim.ReasonRetained).Message).To(ContainSubstring("deletionPolicy: Delete"))
	c.Reconcile()
	c.Expect(c.One(offloadingKind, "offloading").Terminating()).To(BeFalse())

	c.Edit(`{offloading: {deletionPolicy: Delete}, placement: {strategy: Remote}}`)
	c.Settle()
	c.Expect(c.One(offloadingKind, "offloading").UID()).To(Equal(offloading.UID()))
	pod := c.One(scenario.Pod, "app")
	c.Edit(`{offloading: null, placement: null}`)
	expectGoneFirst(n, pod, offloading)
	c.Await(claim.Ready)
}

func leavingAPeerNeedsApproval(n *scenario.Tenant) {
	c := n.Claim("web", `offloading: {clusterSelector: {matchLabels: {%s: europe}}}`, region)
	c.Expect(c.Await(claim.Ready).Node("offloading").Message).To(Equal("offloading reaches milan"))
	c.Edit(`offloading: {clusterSelector: null}`)
	c.Expect(c.Await(claim.Ready).Node("offloading").Message).To(Equal("offloading reaches milan, ohio"))

	c.Edit(`offloading: {clusterSelector: {matchLabels: {%s: america}}}`, region)
	c.Expect(c.Await(claim.AwaitingApproval).Message).To(ContainSubstring("with its volumes, on milan"))
	c.Reconcile()
	c.Expect(c.One(offloadingKind, "offloading").List("spec", "clusterSelector", "nodeSelectorTerms")).To(BeEmpty())
	c.Approve("offloading")
	c.Expect(c.Await(claim.Ready).Node("offloading").Message).To(Equal("offloading reaches ohio"))
}

var peeringCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
types: std.types
environments: edge: {types: ["bucket", "peering"], values: std.environments.default.values}
`}

func offloadingWaitsForItsPeering(n *scenario.Tenant) {
	const spec = `
crossplane: %s
infra: {milan: {peering: {kubeconfigSecret: milan, context: admin}}}
offloading: {dependsOn: [infra.milan], deletionPolicy: Delete}
`
	n.Expect(n.Claim("unoffered", spec, "{}").Await(claim.Invalid).Message).To(ContainSubstring("peering"))
	n.Delete(n.Get(scenario.AppWithInfra, "unoffered"))

	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: milan}, stringData: {kubeconfig: stand-in}}`)
	c := &scenario.Claim{Tenant: n, Name: "edge"}
	c.Block("infra.milan")
	n.Claim(c.Name, spec, n.Offer(peeringCatalog, "edge"))
	c.AwaitBlocked("infra.milan")
	c.Reconcile()
	c.Expect(c.AwaitNode("offloading", claim.Waiting, claim.ReasonBlocked).Message).To(Equal("offloading waits for infra.milan"))
	c.Expect(ever(n, offloadingKind)).To(BeFalse())

	c.Release("infra.milan")
	c.Expect(c.Settle().Outputs["milan"]).To(HaveKeyWithValue("status", BeEquivalentTo(`"ready"`)))
	c.Expect(liqo.Received(n.Namespace, "milan")).To(ConsistOf(rootCA))

	offloading, peering := c.One(offloadingKind, "offloading"), c.One(scenario.Terraform, "infra.milan")
	c.Delete(c.Object())
	expectGoneFirst(n, offloading, peering)
}
