//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

// deployments returns what a claim's Deployments have asked for since a mark, each change as "name image xReplicas".
func deployments(c *scenario.Claim, since scenario.Mark) []string {
	c.T.Helper()
	var steps []string
	last := map[string]string{}
	for _, change := range c.History(scenario.Beginning) {
		o := change.Object
		if !change.Is(scenario.Deployment, "") || o.Terminating() || change.Type == watch.Deleted {
			continue
		}
		step := fmt.Sprintf("%s %s x%d", o.Ref().Name, o.List("spec", "template", "spec", "containers")[0].Text("image"), o.Int("spec", "replicas"))
		if last[o.UID()] != step && change.At > since {
			steps = append(steps, step)
		}
		last[o.UID()] = step
	}
	return steps
}

func TestCanaryPasses(t *testing.T) {
	c := newTenant(t, "canary-passes").Claim("web", `
app:
  image: web:1
  port: 8080
  replicas: 4
  rollout: {canary: [{percent: 25, pause: 1s}, {percent: 50, pause: 2s}]}
`)
	c.Await(claim.Ready)
	c.Expect(deployments(c, scenario.Beginning)).To(HaveExactElements("web web:1 x4"), "a first install has nothing to try out")

	mark := c.Mark()
	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("web:2", kubelet.Unready))
	c.Edit(`app: {image: "web:2"}`)
	c.Expect(c.AwaitNode("app", claim.Progressing, "RollingOut").Message).To(ContainSubstring("canary step 1 of 2 (25%)"))
	c.Reconcile()
	c.Expect(deployments(c, mark)).To(HaveExactElements("web-canary web:2 x1"))
	canary := c.Get(scenario.Deployment, "web-canary")
	c.Expect(canary.Int("spec", "minReadySeconds")).To(BeEquivalentTo(1))
	for key, value := range c.One(scenario.Service, "app").Map("spec", "selector") {
		c.Expect(canary.Map("spec", "template", "metadata", "labels")).To(HaveKeyWithValue(key, value), "the canary gets traffic")
	}

	plane.Kubelet.Steer(c.Namespace, nil)
	c.Settle()
	c.Edit(`app: {replicas: 3}`)
	c.Settle()
	c.Expect(deployments(c, mark)).To(HaveExactElements("web-canary web:2 x1", "web-canary web:2 x2", "web web:2 x4", "web web:2 x3"))
	c.AwaitGone(canary)
}

// onlyFirstOf lets one pod of an image be healthy, and crashes the others.
func onlyFirstOf(image string) kubelet.Rule {
	var first sync.Map
	return func(pod *corev1.Pod) kubelet.Behaviour {
		if pod.Spec.Containers[0].Image != image || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			return kubelet.Healthy
		}
		if uid, _ := first.LoadOrStore(image, pod.UID); uid == pod.UID {
			return kubelet.Healthy
		}
		return kubelet.Crash
	}
}

func TestCanaryFailsAtItsSecondStepAndRollsBack(t *testing.T) {
	c := newTenant(t, "canary-fails").Claim("web", `
app:
  image: web:1
  replicas: 2
  env: {STORE: "v1/$(infra.assets.name)"}
  rollout: {rollback: true, canary: [{percent: 50, pause: 1s}, {percent: 100, pause: 1s}]}
jobs: {migrate: {when: BeforeRollout, command: [migrate]}}
infra: {assets: {bucket: {}}}
`)
	c.Settle()
	env, secret, bucket := c.Env("app"), c.One(scenario.Secret, "app"), c.One(scenario.Terraform, "infra.assets")

	mark := c.Mark()
	plane.Kubelet.Steer(c.Namespace, onlyFirstOf("web:2"))
	c.Edit(`app: {image: "web:2", env: {STORE: "v2/$(infra.assets.name)"}}`)
	c.Eventually(func() string { return c.Status().Message }).Should(ContainSubstring("step 2 of 2 (100%): 1 of 2 new pods"))
	c.Age("web-canary")
	c.Expect(c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack).Message).To(SatisfyAll(
		HavePrefix("app was rolled back to web:1"), ContainSubstring("canary step 2 of 2"), ContainSubstring("purlin retry web app")))

	c.One(scenario.Deployment, "app")
	c.Expect(c.One(scenario.Secret, "app").UID()).To(Equal(secret.UID()))
	plane.Kubelet.Steer(c.Namespace, nil)
	c.Reconcile()
	c.Await(claim.Failed)
	c.AwaitCondition("Ready", "False")
	c.Expect(c.Env("app")).To(Equal(env))
	c.Expect(deployments(c, mark)).To(HaveExactElements("web-canary web:2 x1", "web-canary web:2 x2"))
	c.Expect(c.One(scenario.Terraform, "infra.assets").Generation()).To(Equal(bucket.Generation()))

	c.Annotate(claim.AnnotationRetry, "app=1")
	c.Settle()
	c.Expect(c.Image("app")).To(Equal("web:2"))
	c.Expect(c.Env("app")["STORE"]).To(HavePrefix("v2/"))
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

func TestRollbackRestoresTheDeploymentAndItsFiles(t *testing.T) {
	c := newTenant(t, "rollback").Claim("web", `app: {image: "web:1", files: {/etc/web.conf: one}, rollout: {rollback: true}}`)
	c.Settle()
	good, files := c.Template("app"), c.One(scenario.ConfigMap, "app")

	// The second bad version must not become the one to return to.
	plane.Kubelet.Steer(c.Namespace, func(pod *corev1.Pod) kubelet.Behaviour {
		if slices.Contains([]string{"web:2", "web:3"}, pod.Spec.Containers[0].Image) {
			return kubelet.Crash
		}
		return kubelet.Healthy
	})
	for _, image := range []string{"web:2", "web:3"} {
		c.Edit(`app: {image: %q, files: {/etc/web.conf: two}, rollout: {deadline: 2s}}`, image)
		c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack)
		c.Reconcile()
		c.Expect(c.Template("app")).To(Equal(good))
		c.Expect(c.One(scenario.ConfigMap, "app").UID()).To(Equal(files.UID()))
		c.Await(claim.Failed)
	}

	c.Edit(`app: {image: "web:4", rollout: {deadline: null}}`)
	c.Settle()
	c.Expect(c.Image("app")).To(Equal("web:4"))
	c.Expect(c.One(scenario.ConfigMap, "app").Map("data")).To(ContainElement("two"))
}

func TestDeadlineFailsAWorkload(t *testing.T) {
	c := newTenant(t, "deadline").Claim("web", `app: {image: "web:1"}`)
	c.Await(claim.Ready)

	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("web:2", kubelet.ImagePullBackOff))
	c.Edit(`app: {image: "web:2", rollout: {deadline: 2s}}`)
	// The deadline may pass before the Deployment's controller has counted the pods.
	c.Eventually(func() string { return c.AwaitNode("app", claim.Failed, "DeadlineExceeded").Message }).Should(ContainSubstring("0 of 1 new pods are available"))
	c.Reconcile()
	c.Expect(c.Image("app")).To(Equal("web:2"), "rollback is off by default")

	plane.Kubelet.Steer(c.Namespace, nil)
	c.Await(claim.Ready)
}
