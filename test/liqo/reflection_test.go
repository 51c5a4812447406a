//go:build e2e

package liqo

import (
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// These stories are promise 8: state, plans and credentials never reach a peer.

const (
	unsafe     = "ReflectionUnsafe"
	bucket     = `infra: {assets: {bucket: {}}}`
	offloading = `offloading: {deletionPolicy: Delete}`
)

// add gives a spec to the claim of that name, whether or not it exists.
func add(n *scenario.Tenant, name, spec string) *scenario.Claim {
	n.T.Helper()
	if n.Get(scenario.AppWithInfra, name) == nil {
		return n.Claim(name, spec)
	}
	c := &scenario.Claim{Tenant: n, Name: name}
	c.Edit(spec)
	return c
}

func expectUnsafe(c *scenario.Claim, id string) {
	c.T.Helper()
	c.Expect(c.AwaitNode(id, claim.Failed, unsafe).Message).To(SatisfyAll(ContainSubstring("to oslo;"), ContainSubstring("AllowList")))
	c.Reconcile()
}

func withoutPeers(n *scenario.Tenant) {
	c := n.Claim("web", bucket+"\n"+offloading)
	c.Expect(c.AwaitNode("offloading", claim.Failed, unsafe).Message).To(ContainSubstring("no peer yet"))
	c.Reconcile()
	c.Expect(ever(n, offloadingKind)).To(BeFalse())
}

func bothAtOnce(n *scenario.Tenant) {
	c := n.ClaimFile(scenario.Path("examples/burst/claim.yaml"))
	c.AwaitNode("workers.janitor", claim.Ready, "")
	expectUnsafe(c, "offloading")
	c.Expect(ever(n, offloadingKind)).To(BeFalse())
	c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())
}

func terraformFirst(n *scenario.Tenant, then string) {
	n.Claim("first", bucket).Await(claim.Ready)
	expectUnsafe(add(n, then, offloading), "offloading")
	n.Expect(ever(n, offloadingKind)).To(BeFalse())
}

func offloadingFirst(n *scenario.Tenant, then string) {
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: unmarked}}`)
	n.Claim("first", offloading).Await(claim.Ready)
	n.Expect(liqo.Received(n.Namespace, "oslo")).To(ContainElement("Secret/unmarked"), "this peer is sent everything")

	c := add(n, then, bucket)
	expectUnsafe(c, "infra.assets")
	n.Expect(ever(n, scenario.Terraform)).To(BeFalse())

	// Giving up the offloading is a way out.
	add(n, "first", `offloading: null`)
	c.Await(claim.Ready)
	n.Expect(liqo.Received(n.Namespace, "oslo")).NotTo(ContainElement(HavePrefix("Secret/tf")))
}

func twoClaimsAtOnce(n *scenario.Tenant) {
	one, other := n.Claim("one", offloading), n.Claim("other", bucket)
	n.Eventually(func() []claim.Phase { return []claim.Phase{one.Status().Phase, other.Status().Phase} }).Should(ConsistOf(claim.Ready, claim.Failed))
	one.Reconcile()
	other.Reconcile()
	n.Expect(ever(n, offloadingKind)).NotTo(Equal(ever(n, scenario.Terraform)), "exactly one of the two is made")
}

func retainedState(n *scenario.Tenant) {
	first := n.Claim("first", bucket)
	first.Await(claim.Ready)
	terraform := first.One(scenario.Terraform, "infra.assets")
	n.Delete(first.Object())
	n.AwaitGone(terraform)

	second := n.Claim("second", offloading)
	expectUnsafe(second, "offloading")
	n.Expect(ever(n, offloadingKind)).To(BeFalse())

	for _, state := range n.List(scenario.Secret, client.MatchingLabels{"tfstate": "true"}) {
		n.Delete(state)
	}
	second.Await(claim.Ready)
}
