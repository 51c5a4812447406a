//go:build e2e

package liqo

import (
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func waves(n *scenario.Tenant) *scenario.Claim {
	return n.ClaimFile(scenario.Path("examples/waves/claim.yaml"))
}

// reached returns the nodes that pods of an image were scheduled on, in the order in which they were.
func reached(c *scenario.Claim, image string) []string {
	c.T.Helper()
	var nodes []string
	for _, change := range c.History(scenario.Beginning) {
		node := change.Object.Text("spec", "nodeName")
		if change.Is(scenario.Pod, "app") && change.Object.List("spec", "containers")[0].Text("image") == image && node != "" && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// images returns the image of each wave.
func images(c *scenario.Claim) []string {
	c.T.Helper()
	var images []string
	for _, d := range c.Objects(scenario.Deployment, "app") {
		images = append(images, d.List("spec", "template", "spec", "containers")[0].Text("image"))
	}
	return images
}

// newPodsOn gives a behaviour to the pods of the new image on one node.
func newPodsOn(node string, b kubelet.Behaviour) kubelet.Rule {
	return func(pod *corev1.Pod) kubelet.Behaviour {
		if pod.Spec.NodeName != node {
			return kubelet.Healthy
		}
		return kubelet.WithImage(newImage, b)(pod)
	}
}

const (
	oldImage = "ghcr.io/acme/edge:3.1.0"
	newImage = "ghcr.io/acme/edge:3.2.0"
)

func awaitWave(c *scenario.Claim, name string) {
	c.T.Helper()
	c.Eventually(func() string { return c.Status().Node("app").Message }).Should(ContainSubstring("is rolling out at wave " + name))
	c.Reconcile()
}

func wavesGoInOrder(n *scenario.Tenant) {
	c := waves(n)
	c.Await(claim.Ready)
	c.Expect(reached(c, oldImage)).To(HaveExactElements(home, "milan", "ohio"))

	plane.Kubelet.Steer(n.Namespace, newPodsOn(home, kubelet.Unready))
	c.Edit(`app: {image: %q}`, newImage)
	awaitWave(c, "home")
	c.Expect(images(c)).To(HaveExactElements(newImage, oldImage, oldImage))

	plane.Kubelet.Steer(n.Namespace, newPodsOn("milan", kubelet.Unready))
	awaitWave(c, "europe")
	c.Expect(images(c)).To(HaveExactElements(newImage, newImage, oldImage))

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Await(claim.Ready)
	c.Expect(reached(c, newImage)).To(HaveExactElements(home, "milan", "ohio"))
}

func failedWaveRollsBack(n *scenario.Tenant) {
	c := waves(n)
	c.Settle()

	plane.Kubelet.Steer(n.Namespace, newPodsOn("milan", kubelet.Crash))
	c.Edit(`app: {image: %q}`, newImage)
	awaitWave(c, "europe")
	c.Age("edge-europe")
	c.Expect(c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack).Message).To(ContainSubstring("at wave europe"))
	c.Reconcile()
	c.Expect(images(c)).To(HaveExactElements(oldImage, oldImage, oldImage))
	c.Expect(reached(c, newImage)).To(HaveExactElements(home, "milan"))
}

func peerLostInMidRollout(n *scenario.Tenant) {
	c := waves(n)
	c.Await(claim.Ready)
	plane.Kubelet.Steer(n.Namespace, newPodsOn(home, kubelet.Unready))
	c.Edit(`app: {image: %q}`, newImage)
	awaitWave(c, "home")

	c.Expect(liqo.Disconnect(n.T.Context(), "milan")).To(Succeed())
	plane.Kubelet.Steer(n.Namespace, nil)
	awaitWave(c, "europe")
	c.Expect(c.Await(claim.Degraded).Message).To(ContainSubstring("cannot reach milan (APIServerStatus is Error)"))
	c.Expect(reached(c, newImage)).To(HaveExactElements(home))
	c.Expect(images(c)).To(HaveExactElements(newImage, newImage, oldImage))

	// A claim that has not passed the gate yet waits for the peer.
	other := n.Claim("other", `{app: {image: "web:1"}, placement: {strategy: Remote}}`)
	other.AwaitNode("offloading", claim.Failed, "PeerFailing")

	c.Expect(liqo.Reconnect(n.T.Context(), "milan")).To(Succeed())
	c.Await(claim.Ready)
	other.Await(claim.Ready)
	c.Expect(reached(c, newImage)).To(HaveExactElements(home, "milan", "ohio"))
}
