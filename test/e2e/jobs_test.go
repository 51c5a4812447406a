//go:build e2e

package e2e

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

const migrating = `
app: {image: "web:1"}
jobs: {migrate: {when: BeforeRollout, command: [migrate]}}
`

// runsOf returns the image of each pod that a node has ever had, oldest first.
func runsOf(c *scenario.Claim, id string) []string {
	c.T.Helper()
	var images []string
	for _, change := range c.History(scenario.Beginning) {
		if change.Is(scenario.Pod, id) && change.Type == watch.Added {
			images = append(images, change.Object.List("spec", "containers")[0].Text("image"))
		}
	}
	return images
}

// mostAtOnce returns the most pods of a node that have been unfinished at one time.
func mostAtOnce(c *scenario.Claim, id string) int {
	c.T.Helper()
	most, active := 0, map[string]bool{}
	for _, change := range c.History(scenario.Beginning) {
		if !change.Is(scenario.Pod, id) {
			continue
		}
		active[change.Object.UID()] = true
		if change.Type == watch.Deleted || slices.Contains([]string{"Succeeded", "Failed"}, change.Object.Text("status", "phase")) {
			delete(active, change.Object.UID())
		}
		most = max(most, len(active))
	}
	return most
}

func TestFailedMigrationHoldsTheRelease(t *testing.T) {
	c := newTenant(t, "migration-fails").Claim("web", migrating)
	c.Await(claim.Ready)

	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("web:2", kubelet.JobFails))
	c.Edit(`app: {image: "web:2"}`)
	failed := c.AwaitNode("jobs.migrate", claim.Failed, "JobFailed")
	c.Reconcile()
	c.Expect(c.Await(claim.Failed).Message).To(SatisfyAll(
		HavePrefix("app is held at web:1: jobs.migrate failed"),
		ContainSubstring("kubectl logs job/"+failed.Object.Name),
		ContainSubstring("purlin retry web jobs.migrate")))
	c.Expect(c.Image("app")).To(Equal("web:1"))

	// Each token buys one more run.
	c.Annotate(claim.AnnotationRetry, "jobs.migrate=1")
	c.AwaitStatus("the retry to fail", func(s claim.Status) bool {
		return s.Node("jobs.migrate").Reason == "JobFailed" && s.Node("jobs.migrate").Object != failed.Object
	})
	c.Reconcile()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2", "web:2"))

	c.Edit(`app: {image: "web:3"}`)
	c.Settle()
	c.Expect(c.Image("app")).To(Equal("web:3"))
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2", "web:2", "web:3"))
	c.Expect(runsOf(c, "app")).To(HaveExactElements("web:1", "web:3"))
	c.One(scenario.Job, "jobs.migrate")
}

func TestRetriedMigrationOpensTheGate(t *testing.T) {
	n := newTenant(t, "migration-retry")
	plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.JobFails))
	c := n.Claim("web", migrating)
	c.AwaitNode("jobs.migrate", claim.Failed, "JobFailed")
	c.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty())

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Annotate(claim.AnnotationRetry, "jobs.migrate=1")
	c.Settle()

	// Neither another token, nor the loss of the annotation, reruns what has succeeded.
	c.Annotate(claim.AnnotationRetry, "jobs.migrate=2")
	c.Settle()
	c.Patch(c.Object(), `metadata: {annotations: {%q: null}}`, claim.AnnotationRetry)
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveLen(2))
}

func TestMigrationNeverRunsTwiceAtATime(t *testing.T) {
	n := newTenant(t, "migration-overlap")
	plane.Kubelet.Steer(n.Namespace, kubelet.WithImage("web:1", kubelet.JobKeepsRunning))
	c := n.Claim("web", migrating)
	c.Eventually(func() int64 { return c.One(scenario.Job, "jobs.migrate").Int("status", "ready") }).Should(BeEquivalentTo(1))
	first := c.One(scenario.Job, "jobs.migrate")

	for _, image := range []string{"web:2", "web:3"} {
		c.Edit(`app: {image: %q}`, image)
		c.Expect(c.AwaitNode("jobs.migrate", claim.Held, "PreviousRunActive").Message).To(ContainSubstring(first.Ref().Name))
	}
	c.Reconcile()
	c.Expect(c.One(scenario.Job, "jobs.migrate").Terminating()).To(BeFalse(), "a running migration is not interrupted")

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:3"))
	c.Expect(mostAtOnce(c, "jobs.migrate")).To(Equal(1))
}

func TestARevertLetsARunningMigrationEnd(t *testing.T) {
	n := newTenant(t, "migration-revert")
	plane.Kubelet.Steer(n.Namespace, kubelet.WithImage("web:2", kubelet.JobKeepsRunning))
	c := n.Claim("web", migrating)
	c.Await(claim.Ready)
	c.Edit(`app: {image: "web:2"}`)
	running := c.AwaitNode("jobs.migrate", claim.Progressing, "Running").Object.Name

	c.Edit(`app: {image: "web:1"}`)
	c.AwaitNode("jobs.migrate", claim.Held, "PreviousRunActive")
	c.Reconcile()
	c.Expect(c.Get(scenario.Job, running).Terminating()).To(BeFalse())

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2"))
}

func TestUnpullableMigrationDoesNotBlockItsFix(t *testing.T) {
	n := newTenant(t, "migration-typo")
	plane.Kubelet.Steer(n.Namespace, kubelet.WithImage("web:1", kubelet.ImagePullBackOff))
	c := n.Claim("web", migrating)
	c.One(scenario.Pod, "jobs.migrate")

	c.Edit(`app: {image: "web:2"}`)
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2"))
	c.Expect(mostAtOnce(c, "jobs.migrate")).To(Equal(1))
}

func TestMigrationIsNotRepeated(t *testing.T) {
	c := newTenant(t, "migration-kept").Claim("web", `
app: {image: "web:1", env: {PASSWORD: $(infra.db.password)}}
jobs: {migrate: {when: BeforeRollout, command: [migrate]}}
infra: {db: {postgres: {subnetIds: [subnet-a, subnet-b]}}}
`)
	c.Settle()
	job, password := c.One(scenario.Job, "jobs.migrate"), c.Env("app")["PASSWORD"]

	c.Expect(plane.Cloud.RotatePassword(c.Cloud("infra.db"))).To(Succeed())
	c.CheckDrift("infra.db")
	c.Eventually(func() bool { return c.Outputs("infra.db")["password"] != password }).Should(BeTrue())
	c.Reconcile()
	c.Settle()
	c.Expect(c.Env("app")).To(HaveKeyWithValue("PASSWORD", c.Outputs("infra.db")["password"]))

	c.Expect(plane.Client.Status().Patch(t.Context(), scenario.Unstructured(c.Object()),
		client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))).To(Succeed())
	c.Reconcile()
	c.Settle()

	c.Edit(`app: {replicas: 2}`)
	c.Settle()
	c.Expect(c.One(scenario.Job, "jobs.migrate").UID()).To(Equal(job.UID()))
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveLen(1))
}

func TestAfterRolloutAndOnce(t *testing.T) {
	c := newTenant(t, "jobs-after").Claim("web", `
app: {image: "web:1"}
jobs:
  seed: {when: Once, command: [seed]}
  notify: {when: AfterRollout, command: [notify]}
`)
	c.Await(claim.Ready)

	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("web:2", kubelet.Unready))
	c.Edit(`app: {image: "web:2"}`)
	c.AwaitNode("app", claim.Progressing, "RollingOut")
	c.Reconcile()
	c.AwaitNode("jobs.notify", claim.Held, claim.ReasonBlocked)
	c.Expect(runsOf(c, "jobs.notify")).To(HaveExactElements("web:1"))

	plane.Kubelet.Steer(c.Namespace, nil)
	c.Settle()
	c.Expect(runsOf(c, "jobs.notify")).To(HaveExactElements("web:1", "web:2"))
	c.Expect(runsOf(c, "jobs.seed")).To(HaveExactElements("web:1"))
}

func TestJobPastItsTimeoutFails(t *testing.T) {
	n := newTenant(t, "jobs-timeout")
	plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.JobKeepsRunning))
	c := n.Claim("web", `jobs: {migrate: {image: "web:1", when: BeforeRollout, timeout: 2s}}`)
	c.Expect(c.AwaitNode("jobs.migrate", claim.Failed, "JobFailed").Message).To(ContainSubstring("deadline"))
}

func TestADeletedJobDoesNotRunAgain(t *testing.T) {
	c := newTenant(t, "jobs-deleted").Claim("web", migrating)
	c.Await(claim.Ready)
	c.Eventually(func() any { return c.One(scenario.Job, "jobs.migrate").Get("spec", "suspend") }).Should(BeTrue())
	c.Settle()
	job := c.One(scenario.Job, "jobs.migrate")
	c.Delete(job, client.PropagationPolicy("Background"))
	c.AwaitGone(job)
	c.Reconcile()
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveLen(1))

	c.Edit(`app: {image: "web:2"}`)
	c.Settle()
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveExactElements("web:1", "web:2"))
}
