//go:build e2e

package node

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

// Each pod of the app and the jobs waits to be let on, so a release is always at a known step. All new pods of the app
// start at once, so that none needs the scheduler while the node is cordoned.
const heldShop = `
app:
  image: "%[1]s:1"
  replicas: 3
  port: 8080
  env: {HOLD: "true", KEY: $(infra.key.value), PASSWORD: $(infra.db.password)}
  probes: {readiness: {path: /ready, periodSeconds: 1, timeoutSeconds: 20}}
  rollout: {maxSurge: 3}
workers:
  store: {inherit: false, image: "%[1]s:1", port: 8080, volumes: {data: {mountPath: /data, infra: data}}}
jobs:
  migrate: {when: BeforeRollout, args: [job]}
  notify: {when: AfterRollout, args: [job]}
infra: {db: {database: {}}, data: {volume: {size: 1Gi}}, key: {random: {}}}`

// The steps of a release. Each ends when its pod is let on.
const (
	migration = iota
	firstPod
	secondPod
	thirdPod
	notification

	noStep = -1
)

// An outage kills a program, and returns what brings it back.
type outage func(*scenario.Claim) (restore func())

// Every test needs these programs, so this one runs alone.
func TestAReleaseOutlivesTheFunctionCrossplaneAndTheAPIServer(t *testing.T) {
	NewWithT(t).Expect(cluster.AddTenant(t.Context(), "crash")).To(Succeed())
	c := scenario.OpenTenant(t, cluster.Plane, "crash").Claim("shop", heldShop, server)
	system := scenario.OpenTenant(t, cluster.Plane, "crossplane-system")
	release(c, 1, noStep, nil)
	c.AwaitRest("")

	db, key := c.Outputs("infra.db"), c.Env("app")["KEY"]
	query := func(sql string) (string, error) {
		return cluster.Query(t.Context(), db["database"], db["username"], db["password"], sql)
	}
	c.Expect(query("create table marker as select 'kept' as text")).Error().NotTo(HaveOccurred())
	file := "http://" + net.JoinHostPort(c.One(scenario.Pod, "workers.store").Text("status", "podIP"), "8080") + "/first/data/marker?"
	c.Expect(get(file + "kept")).To(Equal("kept"))
	before, released := lasting(c), []string{server + ":1"}

	for i, tc := range []struct {
		name string
		step int
		kill outage
	}{
		{"the function, in the migration", migration, killFunction(system)},
		{"Crossplane, with old and new pods serving", secondPod, killCrossplane(system)},
		{"the API server, in the migration", migration, killAPIServer},
	} {
		t.Log("Killing", tc.name)
		old, version := i+1, i+2
		requests := startTraffic(c, 8080)
		release(c, version, tc.step, func(letOn func()) {
			restore := tc.kill(c)
			letOn()
			// The outage lasts for this many requests, at least.
			c.Eventually(requests.ended).Should(BeNumerically(">", requests.ended()+100))
			restore()
		})
		awaitPods(c, 3)
		requests.expectNoGap(c, strconv.Itoa(old), strconv.Itoa(version))

		released = append(released, fmt.Sprint(server, ":", version))
		c.Expect(imagesOf(c.Objects(scenario.Pod, "app"))).To(HaveEach(released[old]))
		c.Expect(runsOf(c, "jobs.migrate")).To(Equal(released))
		c.Expect(runsOf(c, "jobs.notify")).To(Equal(released))
		c.Expect(runsOf(c, "app")).To(HaveLen(3*version), "no pod was replaced twice")
		c.Expect(lasting(c)).To(Equal(before))
		c.Expect(query("select text from marker")).To(Equal("kept"))
		c.Expect(get(file + "lost")).To(Equal("kept"))
		c.Expect(processEnv(address(c, 8080))).To(And(HaveKeyWithValue("KEY", key), HaveKeyWithValue("PASSWORD", db["password"])))
	}
}

// release takes a version through each step, and checks there that the gates after it are shut. It leaves the end of
// one step to interrupt.
func release(c *scenario.Claim, version, interrupted int, interrupt func(letOn func())) {
	c.T.Helper()
	image := fmt.Sprint(server, ":", version)
	c.Edit(`app: {image: %q}`, image)
	for step := migration; step <= notification; step++ {
		var pod string
		switch step {
		case migration:
			pod = awaitHeld(c, "jobs.migrate", image, 1)[0]
			c.AwaitNode("jobs.migrate", claim.Progressing, "Running")
			c.Expect(imagesOf(c.Objects(scenario.Deployment, "app"))).NotTo(ContainElement(image), "the app did not wait for its migration")
		case notification:
			pod = awaitHeld(c, "jobs.notify", image, 1)[0]
			c.Expect(c.Status().Phase).NotTo(Equal(claim.Ready))
		default:
			pod = awaitHeld(c, "app", image, 3)[step-firstPod]
			// After an outage, this shows that the function has seen what happened in it, with nobody asking.
			progress := fmt.Sprintf("%d of 3 new pods are available", step-firstPod)
			c.AwaitStatus(progress, func(s claim.Status) bool { return strings.Contains(s.Node("app").Message, progress) })
		}
		if step != notification {
			c.Expect(imagesOf(c.Objects(scenario.Job, "jobs.notify"))).NotTo(ContainElement(image), "the job did not wait for the app")
		}
		letOn := func() { c.Expect(get(pod + "/open")).To(BeEmpty()) }
		if step == interrupted {
			interrupt(letOn)
		} else {
			letOn()
		}
	}
	c.Await(claim.Ready)
}

// awaitHeld waits until a node's pods of an image answer, and returns their addresses, always in the same order.
func awaitHeld(c *scenario.Claim, id, image string, count int) []string {
	c.T.Helper()
	var urls []string
	c.Eventually(func() []string {
		urls = nil
		for _, pod := range c.Objects(scenario.Pod, id) {
			if imageOf(pod) == image && pod.Text("status", "phase") == string(corev1.PodRunning) {
				urls = append(urls, "http://"+net.JoinHostPort(pod.Text("status", "podIP"), "8080"))
			}
		}
		return urls
	}).Should(HaveLen(count), "running pods of %s with %s", id, image)
	for _, url := range urls {
		c.Eventually(get).WithArguments(url).ShouldNot(BeEmpty())
	}
	return urls
}

// imageOf returns the image of a pod, or of a pod template.
func imageOf(o resource.Object) string {
	return slices.Concat(o.List("spec", "containers"), o.List("spec", "template", "spec", "containers"))[0].Text("image")
}

func imagesOf(objects []resource.Object) []string {
	var images []string
	for _, o := range objects {
		images = append(images, imageOf(o))
	}
	return images
}

// runsOf returns the image of each pod that a node has ever had, oldest first.
func runsOf(c *scenario.Claim, id string) []string {
	c.T.Helper()
	var images []string
	for _, change := range c.History(scenario.Beginning) {
		if change.Is(scenario.Pod, id) && change.Type == watch.Added {
			images = append(images, imageOf(change.Object))
		}
	}
	return images
}

// lasting returns the UID, and any data, of each object that a new image must leave in place.
func lasting(c *scenario.Claim) map[string]string {
	c.T.Helper()
	objects := slices.Concat(c.List(scenario.Secret, client.HasLabels{"tfstate"}), c.Objects(scenario.Secret, "infra.key"), c.Objects(scenario.Pod, "workers.store"))
	objects = append(objects, c.Get(scenario.Secret, c.One(scenario.Terraform, "infra.db").Text("spec", "writeOutputsToSecret", "name")))
	c.Expect(objects).To(HaveLen(4), "the state, the generated secret, the volume's pod and the outputs")
	for _, kind := range []schema.GroupVersionKind{scenario.AppWithInfra, scenario.Terraform, scenario.VolumeClaim, scenario.Deployment, scenario.Service} {
		objects = append(objects, c.List(kind)...)
	}
	all := map[string]string{}
	for _, o := range objects {
		all[o.Ref().String()] = fmt.Sprint(o.UID(), " ", o.Terminating(), " ", o.Map("data"))
	}
	return all
}

func killFunction(system *scenario.Tenant) outage {
	return func(*scenario.Claim) func() {
		return killPod(system, client.MatchingLabels{"pkg.crossplane.io/function": "function-purlin"})
	}
}

func killCrossplane(system *scenario.Tenant) outage {
	return func(*scenario.Claim) func() {
		restore := killPod(system, client.MatchingLabels{"app": "crossplane"})
		// The next leader would only wait a minute for the dead one's lease to end.
		system.Delete(system.Get(coordinationv1.SchemeGroupVersion.WithKind("Lease"), "crossplane-leader-election-core"))
		return restore
	}
}

// killPod ends a pod's process with SIGKILL, and keeps its successor off the node until restore. The process is
// stopped before its pod is deleted, so that it cannot act on SIGTERM, and the kubelet does not start it again.
func killPod(system *scenario.Tenant, labels client.MatchingLabels) (restore func()) {
	pods := system.List(scenario.Pod, labels)
	system.Expect(pods).To(HaveLen(1))
	victim, mark := pods[0], system.Mark()
	container := victim.List("status", "containerStatuses")[0].Text("containerID")
	cordon := func(on bool) {
		node := &corev1.Node{}
		node.Name = victim.Text("spec", "nodeName")
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on))
		system.Expect(cluster.Client.Patch(context.Background(), node, patch)).To(Succeed())
	}
	cordon(true)
	system.T.Cleanup(func() { cordon(false) })

	system.Expect(cluster.SignalContainer(system.T.Context(), container, syscall.SIGSTOP)).To(Succeed())
	system.Delete(victim)
	system.Expect(cluster.SignalContainer(system.T.Context(), container, syscall.SIGKILL)).To(Succeed())
	system.AwaitGone(victim)
	var last resource.Object
	for _, change := range system.History(mark) {
		if change.Object.UID() == victim.UID() {
			last = change.Object.List("status", "containerStatuses")[0]
		}
	}
	system.Expect(last.Text("containerID")).To(Equal(container))
	system.Expect(last.Int("state", "terminated", "exitCode")).To(BeEquivalentTo(128 + syscall.SIGKILL))

	phases := func() []string {
		var phases []string
		for _, pod := range system.List(scenario.Pod, labels) {
			phases = append(phases, pod.Text("status", "phase"))
		}
		return phases
	}
	return func() {
		system.Eventually(phases).Should(ConsistOf("Pending"), "nothing may have taken its place yet")
		cordon(false)
		system.Eventually(phases).Should(ConsistOf("Running"))
	}
}

func killAPIServer(c *scenario.Claim) (restore func()) {
	victim := cluster.APIServerPID()
	cluster.KillAPIServer()
	c.T.Cleanup(func() {
		if cluster.APIServerPID() == 0 {
			c.Expect(cluster.StartAPIServer(context.Background())).To(Succeed())
		}
	})
	return func() {
		c.Expect(cluster.Client.List(c.T.Context(), &corev1.NodeList{})).To(MatchError(syscall.ECONNREFUSED))
		c.Expect(cluster.StartAPIServer(c.T.Context())).To(Succeed())
		c.Expect(cluster.APIServerPID()).NotTo(Equal(victim))
		awaitProxy(c)
	}
}

// awaitProxy waits until a new Service answers by its name. Each client of the API server comes back after a backoff of
// its own, and until kube-proxy has, it sends requests to pods that are gone, however they were stopped.
func awaitProxy(c *scenario.Claim) {
	c.T.Helper()
	c.Apply(`{apiVersion: v1, kind: Service, metadata: {name: probe}, spec: {selector: {%s: workers.store}, ports: [{port: 8080}]}}`, claim.LabelNode)
	c.Eventually(get).WithArguments("http://probe." + c.Namespace + ".svc.cluster.local:8080").Should(Equal("1"))
	c.Delete(c.Get(scenario.Service, "probe"))
}
