//go:build e2e && liqo

package peers

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// TestCutOff cuts ohio off, while TestTrace does so to milan.
func TestCutOff(t *testing.T) {
	t.Parallel()
	n := newTenant(t, "cut")
	remote := ohio.open(n, "cut-home")
	c := n.Claim("edge", `
offloading: {clusterSelector: {matchLabels: {%s: america}}}
app:
  image: %s/edge:3.1.0
  port: 8080
  replicas: 1
  rollout: {waves: [{name: home, placement: {strategy: Local}}, {name: away, placement: {strategy: Remote}}]}
`, region, acme)
	c.Settle()
	servedFrom(c, remote)

	t.Cleanup(func() { n.Expect(ohio.Rejoin(context.Background())).To(Succeed()) })
	c.Expect(ohio.Cut(t.Context())).To(Succeed())
	c.Expect(c.AwaitNode("offloading", claim.Degraded, "PeerFailing").Message).To(ContainSubstring("cannot reach ohio (APIServerStatus is Error)"))
	mark := c.Mark()
	version := func() (string, error) { return get(c, "/") }

	// Kubernetes takes the peer's pods out of the Service once their node has been silent for a while.
	c.AwaitNode("app", claim.Degraded, "")
	c.Eventually(version).MustPassRepeatedly(10).Should(Equal("3.1.0"))

	// A release goes as far as it can.
	c.Edit(`app: {image: %s/edge:3.2.0}`, acme)
	c.Eventually(func() string {
		return c.Get(scenario.Deployment, "edge-away").List("spec", "template", "spec", "containers")[0].Text("image")
	}).Should(HaveSuffix(":3.2.0"))
	c.AwaitNode("app", claim.Progressing, "")
	c.Eventually(version).MustPassRepeatedly(10).Should(Equal("3.2.0"))
	c.Expect(imagesEver(remote)).To(ConsistOf("edge:3.1.0"))
	for _, status := range c.Statuses(mark) {
		c.Expect(status.Phase).NotTo(Equal(claim.Ready))
		c.Expect(status.Node("offloading").Message).To(ContainSubstring("cannot reach ohio"))
	}

	c.Expect(ohio.Rejoin(t.Context())).To(Succeed())
	c.Await(claim.Ready)
	c.Expect(imagesEver(remote)).To(ContainElement("edge:3.2.0"), "the claim is Ready only once the peer runs the release")
	awaitVersion(c, remote, "3.2.0")
	tearDown(c, remote)
}
