//go:build e2e && liqo

package peers

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// TestOffloading runs together the stories that leave the peerings as they are. A test that does not must be parallel,
// and so come later, and keep to a peer of its own.
func TestOffloading(t *testing.T) {
	for namespace, story := range map[string]func(*scenario.Tenant){
		"access": accessWorksOnThePeer,
		"burst":  burstServesFromThePeer,
		"canary": canaryAndRollbackOnThePeer,
		"module": offloadModuleIsApplied,
		"waves":  wavesGoHomeFirst,
	} {
		t.Run(namespace, func(t *testing.T) {
			t.Parallel()
			story(newTenant(t, namespace))
		})
	}
}

func burstServesFromThePeer(n *scenario.Tenant) {
	remote, unplaced := milan.open(n, n.Namespace), ohio.open(n, n.Namespace)
	c := example(n, "burst")
	c.Expect(c.Await(claim.Ready).Node("offloading").Message).To(Equal("offloading reaches milan, ohio"))

	// The scheduler spreads a Deployment, so enough pods find the peer.
	c.Edit(`app: {replicas: 4}`)
	c.Settle()
	c.Expect(servedFrom(c, remote)).To(HaveKeyWithValue("BUCKET", And(Not(BeEmpty()), Equal(c.Outputs("infra.images")["name"]))))
	c.Expect(c.One(scenario.Pod, "workers.janitor").Text("spec", "nodeName")).To(Equal("node"))

	// At home there are also the state, the outputs and the janitor's Secret.
	c.Expect(len(c.List(scenario.Secret))).To(BeNumerically(">=", 4))
	for _, change := range remote.History(scenario.Beginning) {
		if change.Is(scenario.Secret, "") {
			c.Expect(change.Object.Ref().Name).To(Equal(c.One(scenario.Secret, "app").Ref().Name))
		}
	}
	c.Expect(remote.List(scenario.Secret)).To(HaveLen(1))
	c.Expect(imagesEver(unplaced)).To(BeEmpty())
	tearDown(c, remote, unplaced)
}

func canaryAndRollbackOnThePeer(n *scenario.Tenant) {
	remote := milan.open(n, n.Namespace+"-home")
	c := n.Claim("edge", `
offloading: {clusterSelector: {matchLabels: {%s: europe}}}
placement: {strategy: Remote}
app: {image: %s/edge:3.1.0, port: 8080, replicas: 2, rollout: {rollback: true, canary: [{percent: 50, pause: 10s}]}}
`, region, acme)
	c.Await(claim.Ready)
	c.Expect(servedFrom(c, remote)).To(HaveKeyWithValue("VERSION", "3.1.0"))

	mark := remote.Mark()
	c.Edit(`app: {image: %s/edge:3.2.0}`, acme)
	c.Settle()
	c.Expect(tracks(remote, mark, "edge:3.2.0")).To(HaveExactElements("canary", "stable"))
	awaitVersion(c, remote, "3.2.0")

	c.Edit(`app: {image: %s/edge:broken}`, acme)
	awaitCrash(c)
	c.Age("edge-canary")
	c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack)
	c.Eventually(func() []string { return scenario.Names(remote.List(scenario.Pod)) }).Should(HaveLen(2))
	c.Expect(tracks(remote, mark, "edge:broken")).To(HaveExactElements("canary"))
	c.Expect(get(c, "/")).To(Equal("3.2.0"))
	tearDown(c, remote)
}

// tracks returns the tracks that have had pods of an image since a mark, in the order in which they first did.
func tracks(n *scenario.Tenant, since scenario.Mark, image string) []string {
	n.T.Helper()
	var all []string
	for _, change := range n.History(since) {
		track := change.Object.Label("platform.purlin.dev/track")
		if change.Is(scenario.Pod, "") && change.Object.List("spec", "containers")[0].Text("image") == acme+"/"+image && !slices.Contains(all, track) {
			all = append(all, track)
		}
	}
	return all
}
