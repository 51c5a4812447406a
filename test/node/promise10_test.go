//go:build e2e

package node

import (
	"context"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// traffic is a steady stream of requests to one port of a claim's Service.
type traffic struct {
	cancel context.CancelFunc
	done   sync.WaitGroup

	mu sync.Mutex
	// answers counts responses by the server's version.
	answers  map[string]int
	failures []failure
}

type failure struct {
	at  time.Time
	err string
}

// address avoids the cluster's DNS, so that a failure is the Service's or a pod's.
func address(c *scenario.Claim, port int) string {
	return "http://" + net.JoinHostPort(c.One(scenario.Service, "app").Text("spec", "clusterIP"), strconv.Itoa(port))
}

// startTraffic waits until a port answers, and then sends it about 40 requests a second.
func startTraffic(c *scenario.Claim, port int) *traffic {
	return sendTraffic(c.Tenant, address(c, port))
}

func sendTraffic(n *scenario.Tenant, url string) *traffic {
	n.Eventually(get).WithArguments(url).WithPolling(100 * time.Millisecond).ShouldNot(BeEmpty())
	ctx, cancel := context.WithCancel(n.T.Context())
	tr := &traffic{cancel: cancel, answers: map[string]int{}}
	tr.done.Go(func() {
		for tick := time.Tick(25 * time.Millisecond); ctx.Err() == nil; <-tick {
			tr.done.Go(func() { tr.count(get(url)) }) // One that hangs must not hold up the next.
		}
	})
	return tr
}

func (tr *traffic) count(version string, err error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if err != nil {
		tr.failures = append(tr.failures, failure{time.Now(), err.Error()})
		return
	}
	tr.answers[version]++
}

// ended returns how many requests have been answered, or have failed.
func (tr *traffic) ended() int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	count := len(tr.failures)
	for _, answers := range tr.answers {
		count += answers
	}
	return count
}

func (tr *traffic) stop() {
	tr.cancel()
	tr.done.Wait()
}

// expectNoGap stops the traffic, and checks that just these versions answered all of it.
func (tr *traffic) expectNoGap(c *scenario.Claim, versions ...string) {
	c.T.Helper()
	tr.stop()
	c.T.Logf("%d requests failed; answers by version: %v", len(tr.failures), tr.answers)
	c.Expect(tr.failures).To(BeEmpty())
	c.Expect(tr.answers).To(HaveLen(len(versions)))
	for _, version := range versions {
		c.Expect(tr.answers).To(HaveKey(version))
	}
}

// awaitPods waits until the pods that were replaced have stopped, and kube-proxy has had time to act on all of it.
func awaitPods(c *scenario.Claim, count int) {
	c.T.Helper()
	c.Eventually(c.Objects).WithArguments(scenario.Pod, "app").Should(HaveLen(count))
	time.Sleep(2 * time.Second)
}

func TestPromise10AReleaseDropsNoRequest(t *testing.T) {
	t.Parallel()
	const canary = `rollout: {canary: [{percent: 50, pause: 3s}]}`
	for name, tc := range map[string]struct{ before, edit string }{
		"rolling":        {`port: 8080`, ``},
		"renamed":        {`port: 8080`, `port: null, ports: {web: {port: 8080}}`},
		"renamed-canary": {`port: 8080, ` + canary, `port: null, ports: {web: {port: 8080}}`},
		"service-port":   {`port: 8080`, `port: null, ports: {http: {port: 9090, servicePort: 8080}}, env: {PORT: "9090"}`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTenant(t, name).Claim("web", `app: {image: "%s:1", replicas: 2, %s}`, server, tc.before)
			c.Await(claim.Ready)
			requests := startTraffic(c, 8080)
			c.Edit(`app: {image: "%s:2", %s}`, server, tc.edit)
			c.Await(claim.Ready)
			awaitPods(c, 2)
			requests.expectNoGap(c, "1", "2")
			c.Expect(c.One(scenario.Service, "app").List("spec", "ports")).To(HaveLen(1))
		})
	}
}

func TestPromise10AnOldPortNumberAnswersUntilEveryPodIsNew(t *testing.T) {
	c := newTenant(t, "number").Claim("web", `app: {image: "%s:1", replicas: 2, port: 8080}`, server)
	c.Await(claim.Ready)
	old := startTraffic(c, 8080)
	c.Edit(`app: {image: "%s:2", port: 9090, env: {PORT: "9090"}}`, server)
	next := startTraffic(c, 9090)
	c.Await(claim.Ready)
	awaitPods(c, 2)
	next.stop()
	old.stop()

	service := c.One(scenario.Service, "app")
	c.Expect(service.List("spec", "ports")).To(ConsistOf(HaveKeyWithValue("port", BeEquivalentTo(9090))))
	rolledOut := c.One(scenario.Deployment, "app").Condition("Progressing").Time("lastUpdateTime")
	c.Expect(service.AppliedAt()).To(BeTemporally(">=", rolledOut))
	old.failures = slices.DeleteFunc(old.failures, func(f failure) bool { return f.at.After(service.AppliedAt()) })
	old.expectNoGap(c, "1", "2")
	// The new number reaches old pods too, if it answers before they have gone.
	delete(next.answers, "1")
	next.expectNoGap(c, "2")
}

func TestPromise10AChangedOutputDropsNoRequest(t *testing.T) {
	c := newTenant(t, "output").Claim("web", `{app: {image: "%s:1", replicas: 2, port: 8080, env: {VERSION: $(infra.key.value)}}, infra: {key: {password: {}}}}`, server)
	c.Await(claim.Ready)
	before, requests := c.Outputs("infra.key")["value"], startTraffic(c, 8080)
	c.Edit(`infra: {key: {password: {version: 2}}}`)
	c.Approve("infra.key")
	c.Await(claim.Ready)
	awaitPods(c, 2)
	requests.expectNoGap(c, before, c.Outputs("infra.key")["value"])
}

func TestPromise10ACanaryTakesItsShare(t *testing.T) {
	c := newTenant(t, "canary").Claim("web", `app: {image: "%s:1", replicas: 4, port: 8080, rollout: {canary: [{percent: 25, pause: 20s}]}}`, server)
	c.Await(claim.Ready)
	url, requests := address(c, 8080), startTraffic(c, 8080)
	c.Edit(`app: {image: "%s:2"}`, server)
	c.Eventually(get).WithArguments(url).WithPolling(50 * time.Millisecond).Should(Equal("2"))

	// One pod in five. With this many requests, chance alone misses by 0.06 less than once in 100,000 runs.
	const samples = 1000
	share := 0.0
	for range samples {
		version, err := get(url)
		c.Expect(err).NotTo(HaveOccurred())
		if version == "2" {
			share += 1.0 / samples
		}
	}
	t.Logf("The canary took %.1f%% of the requests.", 100*share)
	c.Expect(share).To(BeNumerically("~", 0.2, 0.06))

	c.Await(claim.Ready)
	awaitPods(c, 4)
	requests.expectNoGap(c, "1", "2")
}

// The new version serves, and fails all the same: the node has room for only one of its canary's two pods.
// So the rollback stops a pod that has traffic, and takes back a renamed port.
func TestPromise10ARollbackDropsNoRequest(t *testing.T) {
	n := newTenant(t, "rollback")
	var nodes corev1.NodeList
	n.Expect(cluster.Client.List(t.Context(), &nodes)).To(Succeed())
	n.Expect(nodes.Items).To(HaveLen(1))
	overHalf := nodes.Items[0].Status.Allocatable.Memory().Value()/2 + 1
	c := n.Claim("web", `app: {image: "%s:1", replicas: 2, port: 8080, rollout: {rollback: true, canary: [{percent: 100, pause: 0s}]}}`, server)
	c.Await(claim.Ready)
	requests := startTraffic(c, 8080)
	c.Edit(`app: {image: "%s:2", port: null, ports: {web: {port: 8080}}, resources: {requests: {memory: "%d"}}, rollout: {deadline: 40s}}`, server, overHalf)
	c.Expect(c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack).Message).To(ContainSubstring("at canary step 1"))
	c.Eventually(func() any { return c.One(scenario.Service, "app").Get("spec", "ports") }).Should(ConsistOf(HaveKeyWithValue("targetPort", "http")))
	awaitPods(c, 2)
	requests.expectNoGap(c, "1", "2")
}
