//go:build e2e && liqo

package peers

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func wavesGoHomeFirst(n *scenario.Tenant) {
	europe, rest := milan.open(n, "waves-home"), ohio.open(n, "waves-home")
	c := example(n, "waves")
	c.Settle()
	c.Expect(reached(c, "edge:3.1.0")).To(HaveExactElements("node", "milan", "ohio"))

	c.Edit(`app: {image: %s/edge:broken}`, acme)
	awaitCrash(c)
	c.Age("edge")
	c.Expect(c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack).Message).To(ContainSubstring("at wave home"))
	c.Expect(get(c, "/")).To(Equal("3.1.0"))

	c.Edit(`app: {image: %s/edge:3.2.0}`, acme)
	c.Await(claim.Ready)
	c.Expect(reached(c, "edge:3.2.0")).To(HaveExactElements("node", "milan", "ohio"))
	for _, remote := range []*scenario.Tenant{europe, rest} {
		awaitVersion(c, remote, "3.2.0")
		c.Expect(imagesEver(remote)).To(ConsistOf("edge:3.1.0", "edge:3.2.0"))
	}
	tearDown(c, europe, rest)
}

// reached returns the nodes that pods of an image were scheduled on, in the order in which they were.
func reached(c *scenario.Claim, image string) []string {
	c.T.Helper()
	var nodes []string
	for _, change := range c.History(scenario.Beginning) {
		node := change.Object.Text("spec", "nodeName")
		if change.Is(scenario.Pod, "app") && change.Object.List("spec", "containers")[0].Text("image") == acme+"/"+image && node != "" && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
