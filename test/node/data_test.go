//go:build e2e

package node

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestVolumesAndAGeneratedSecretOutlivePodsAndTheirClaim(t *testing.T) {
	const spec = `{
		app: {image: "%[1]s:1", port: 8080, env: {KEY: $(infra.key.value)}, volumes: {data: {mountPath: /data, infra: data, subPath: app}}},
		workers: {set: {inherit: false, image: "%[1]s:1", port: 8080, replicas: 2, terminationGracePeriodSeconds: 1, rollout: {drain: 0s},
		  volumes: {own: {mountPath: /data, perPod: {size: 1Gi}}}}},
		infra: {data: {volume: {size: %[2]s}}, key: {random: {length: 64}}}}`
	n := newTenant(t, "data")
	c := n.Claim("web", spec, server, "1Gi")
	c.Await(claim.Ready)
	key := c.Env("app")["KEY"]
	c.Expect(key).To(HaveLen(64))

	// Each pod keeps what it was first told, which is its own host's name.
	write := true
	expectData := func() {
		t.Helper()
		for _, host := range []string{"web", "web-set-0.web-set-pods", "web-set-1.web-set-pods"} {
			url := fmt.Sprintf("http://%s.data.svc.cluster.local:8080/first/data/file?", host) + map[bool]string{true: host, false: "lost"}[write]
			c.Eventually(get).WithArguments(url).Should(Equal(host))
		}
		c.Eventually(get).WithArguments(serviceURL(c, 8080) + "/process").Should(ContainSubstring(key))
		write = false
	}
	expectData()

	c.Edit(`{app: {image: "%[1]s:2"}, workers: {set: {image: "%[1]s:2"}}, infra: {data: {volume: {size: 2Gi}}}}`, server)
	c.Await(claim.Ready)
	c.Eventually(get).WithArguments(serviceURL(c, 8080)).Should(Equal("2"))
	expectData()

	// A pod that never becomes ready does not block the release after it.
	c.Edit(`workers: {set: {image: "%s:crashing", rollout: {deadline: 5s}}}`, server)
	c.AwaitNode("workers.set", claim.Failed, "DeadlineExceeded")
	c.Edit(`workers: {set: {image: "%s:2", rollout: {deadline: null}}}`, server)
	c.Await(claim.Ready)

	pods := n.List(scenario.Pod)
	for _, pod := range pods {
		n.Delete(pod)
	}
	n.AwaitGone(pods...)
	expectData()

	c.Await(claim.Ready)
	gone := append(n.List(scenario.Pod), c.Object())
	n.Delete(c.Object())
	n.AwaitGone(gone...)
	c = n.Claim("web", spec, server, "2Gi")
	c.Await(claim.Ready)
	expectData()
}
