//go:build e2e

package liqo

import (
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func placementFollowsAnotherClaimsOffloading(n *scenario.Tenant) {
	const selects = `offloading: {deletionPolicy: Delete, clusterSelector: {matchLabels: {%s: %s}}}`
	owner := n.Claim("owner", selects, region, "europe")
	c := n.Claim("user", `{app: {image: "web:1", replicas: 4}, placement: {strategy: Remote}}`)
	c.Await(claim.Ready)
	c.Expect(nodesOf(c, "app")).To(ConsistOf("milan"))

	owner.Edit(selects, region, "america")
	owner.Await(claim.Ready)
	c.Reconcile()
	c.Eventually(func() []string { return nodesOf(c, "app") }).Should(ConsistOf("ohio"))
	c.Await(claim.Ready)
}
