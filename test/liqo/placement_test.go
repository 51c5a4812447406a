//go:build e2e

package liqo

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
	standin "github.com/purlin-dev/purlin/test/standin/liqo"
)

const (
	home   = kubelet.LocalNode
	rootCA = "ConfigMap/" + standin.RootCA
)

func withoutLiqo(n *scenario.Tenant) {
	plain := n.Claim("plain", `{app: {image: "web:1", placement: {strategy: Local}}, infra: {assets: {bucket: {}}}}`)
	for _, c := range []*scenario.Claim{
		n.Claim("borrower", `{app: {image: "web:1"}, placement: {strategy: Remote}}`),
		n.Claim("owner", `{app: {image: "web:1"}, placement: {strategy: Remote}, offloading: {}}`),
	} {
		c.Expect(c.AwaitNode("offloading", claim.Failed, "CRDMissing").Message).To(ContainSubstring("NamespaceOffloading"))
		c.Reconcile()
		c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())
		c.AwaitCondition("Synced", "True")
	}
	plain.Await(claim.Ready)
}

func burstAsWritten(n *scenario.Tenant) {
	c := n.ClaimFile(scenario.Path("examples/burst/claim.yaml"))
	c.Expect(c.Settle().Node("offloading").Message).To(Equal("offloading reaches milan, ohio"))
	offloading := c.One(offloadingKind, "offloading")
	c.Expect(offloading.Text("spec", "podOffloadingStrategy")).To(Equal("Local"))
	c.Expect(offloading.Text("status", "remoteNamespaceName")).To(Equal(n.Namespace))

	// The scheduler spreads a Deployment, so enough pods find every node that they may use.
	c.Edit(`{app: {replicas: 6}, workers: {janitor: {replicas: 4}}}`)
	c.Await(claim.Ready)
	c.Expect(nodesOf(c, "app")).To(ConsistOf(home, "milan"))
	c.Expect(nodesOf(c, "workers.janitor")).To(ConsistOf(home))

	// The namespace also holds the state, the outputs and the janitor's Secret.
	c.Expect(len(c.List(scenario.Secret))).To(BeNumerically(">=", 4))
	c.Expect(liqo.Received(n.Namespace, "milan")).To(ConsistOf(rootCA, "Secret/"+c.One(scenario.Secret, "app").Ref().Name))

	runnerStaysHome(c)
}

// runnerStaysHome schedules a runner's pod as Liqo's webhook would leave it, with the toleration, and lets it have only
// a virtual node. One without the runner's affinity shows that it would otherwise go there.
func runnerStaysHome(c *scenario.Claim) {
	runner := scenario.As[corev1.PodSpec](c.One(scenario.Terraform, "infra.images").Map("spec", "runnerPodTemplate", "spec"))
	app := c.Template("app").Spec
	schedule := func(name string, affinity *corev1.Affinity, selector map[string]string) string {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: name}, Spec: *runner}
		pod.Spec.Containers, pod.Spec.SecurityContext, pod.Spec.Tolerations = app.Containers, app.SecurityContext, app.Tolerations
		pod.Spec.Affinity, pod.Spec.NodeSelector = affinity, selector
		c.Expect(plane.Client.Create(c.T.Context(), pod)).To(Succeed())
		c.Eventually(func() string { return c.Get(scenario.Pod, name).Condition("PodScheduled").Text("status") }).ShouldNot(BeEmpty())
		return c.Get(scenario.Pod, name).Text("spec", "nodeName")
	}
	virtual := map[string]string{"liqo.io/type": "virtual-node"}
	c.Expect(schedule("unguarded", nil, virtual)).To(BeElementOf("milan", "ohio"))
	c.Expect(schedule("pushed", runner.Affinity, virtual)).To(BeEmpty())
	c.Expect(schedule("runner", runner.Affinity, nil)).To(Equal(home))
}

func podsLandWhereTheyAreTold(n *scenario.Tenant) {
	c := n.Claim("web", strings.ReplaceAll(`
offloading: {}
placement: {strategy: Remote}
app: {image: "web:1", replicas: 4, files: {/etc/web.conf: text}}
workers:
  local: {replicas: 3, placement: {strategy: Local}}
  anywhere: {replicas: 6, placement: {strategy: LocalAndRemote}}
  europe: {replicas: 3, placement: {strategy: Remote, clusterSelector: {matchLabels: {REGION: europe}}}}
  elsewhere:
    replicas: 3
    placement: {strategy: Remote, clusterSelector: {matchExpressions: [{key: REGION, operator: NotIn, values: [europe]}]}}
jobs:
  here: {when: Once}
  there: {when: Once, placement: {strategy: Remote, clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: ohio}}}}
`, "REGION", region))
	c.Await(claim.Ready)
	needed := []string{rootCA}
	for id, nodes := range map[string][]string{
		"app": {"milan", "ohio"}, "workers.local": {home}, "workers.anywhere": {home, "milan", "ohio"},
		"workers.europe": {"milan"}, "workers.elsewhere": {"ohio"}, "jobs.here": {home}, "jobs.there": {"ohio"},
	} {
		c.Expect(nodesOf(c, id)).To(Equal(nodes), id)
		if nodes[len(nodes)-1] != home {
			// A job also has a ConfigMap that says it has succeeded, which no pod needs.
			files := slices.DeleteFunc(scenario.Names(c.Objects(scenario.ConfigMap, id)), func(name string) bool { return !strings.Contains(name, "-files-") })
			c.Expect(files).To(HaveLen(1), id)
			needed = append(needed, "ConfigMap/"+files[0])
		}
	}
	c.Eventually(liqo.Received).WithArguments(n.Namespace, "ohio").Should(ConsistOf(needed))
}

func leavingPodsWaitForTheOffloading(n *scenario.Tenant) {
	liqo.Steer(n.Namespace, "milan", standin.Creating)
	c := n.Claim("web", `{offloading: {}, app: {image: "web:1", placement: {strategy: LocalAndRemote}}, workers: {local: {}}}`)
	c.AwaitNode("workers.local", claim.Ready, "")
	c.Reconcile()
	c.Expect(c.Await(claim.Progressing).Message).To(Equal("app is waiting: offloading is creating the remote namespaces"))

	liqo.Steer(n.Namespace, "milan", standin.Failing)
	c.Expect(c.AwaitNode("offloading", claim.Failed, "PeerFailing").Message).To(HavePrefix("offloading cannot create the namespace on milan:"))
	c.Reconcile()
	c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())

	liqo.Steer(n.Namespace, "milan", standin.Created)
	c.Await(claim.Ready)
}

func selectorMatchesNone(n *scenario.Tenant) {
	c := n.Claim("web", `{offloading: {clusterSelector: {matchLabels: {%s: mars}}}, app: {image: "web:1"}, placement: {strategy: Remote}}`, region)
	c.AwaitNode("offloading", claim.Failed, "NoClusterSelected")
	c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())

	// There is a peer in America, but not for this namespace.
	c.Edit(`{offloading: {clusterSelector: {matchLabels: {%s: europe}}}, placement: {clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: ohio}}}}`, region)
	c.Expect(c.AwaitNode("app", claim.Failed, "NoClusterSelected").Message).To(ContainSubstring("remote-cluster-id=ohio"))
	c.Reconcile()
	c.Expect(nodesOf(c, "app")).NotTo(ContainElement("ohio"), "the namespace is not offloaded there")
	c.AwaitNode("app", claim.Failed, "NoClusterSelected")

	c.Edit(`placement: {strategy: LocalAndRemote}`)
	c.Expect(c.Await(claim.Ready).Message).To(ContainSubstring("matches none of the namespace's clusters"))
	c.Expect(nodesOf(c, "app")).To(ConsistOf(home))

	// A virtual node has labels that its VirtualNode does not list.
	c.Edit(`{app: {replicas: 4}, placement: {strategy: Remote, clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: null, kubernetes.io/os: linux}}}}`)
	c.Expect(c.Await(claim.Ready).Message).To(Equal("all 2 nodes are ready"))
	c.Expect(nodesOf(c, "app")).To(ConsistOf("milan"))
}
