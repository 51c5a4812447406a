package composer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const twoSteps = "canary: [{percent: 25}, {percent: 50}]"

// checked is a claim with a smoke test, whose workloads all have the app's image and a Secret of that version.
func checked(rollback bool, image, rollout, worker string) string {
	return fmt.Sprintf(`rollback: %t, infra: {key: {random: {}}}, app: {image: %s, port: 80, replicas: 4, env: {K: "%[2]s-$(infra.key.value)"}, rollout: {%s}},
workers: {mail: {%s}}, jobs: {report: {schedule: "@daily"}, smoke: {when: Verify}}`, rollback, image, rollout, worker)
}

// images returns the image of each Deployment and CronJob.
func (w *world) images() []string {
	var images []string
	for _, o := range slices.Concat(w.List("Deployment"), w.List("CronJob")) {
		pods := slices.Concat(o.List("spec", "template", "spec", "containers"), o.List("spec", "jobTemplate", "spec", "template", "spec", "containers"))
		images = append(images, pods[0].Text("image"))
	}
	return images
}

// failBad has a node's objects fail while they have the image bad.
func (w *world) failBad(id string) {
	w.Fails = func(o resource.Object) bool {
		return o.Label(claim.LabelNode) == id && strings.Contains(asJSON(o["spec"]), `"image":"bad"`)
	}
}

func TestAVerifyJobRunsForEachCanaryStepAndTheRelease(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(checked(true, "v1", twoSteps, ""))).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Job")).To(HaveLen(1))

	w.Expect(w.apply(checked(true, "v2", twoSteps, ""))).To(beIn(claim.Ready))
	var story []string
	for _, e := range w.events {
		if r := e.Object.Ref(); e.Action == simulate.Created && r.Kind == "Job" {
			story = append(story, "run")
		} else if r.Kind == "Deployment" && e.Node() == "app" && e.Substantial() && (e.Action == simulate.Created || e.Action == simulate.Changed) {
			story = append(story, r.Name)
		}
	}
	w.Expect(story).To(Equal([]string{"shop-canary", "run", "shop-canary", "run", "shop", "run"}))
	w.Expect(w.List("Job")).To(HaveLen(1))
	w.Expect(w.List("Service")).To(HaveLen(1))
	w.Expect(w.object("workers.mail").Annotation(claim.AnnotationFallback)).To(BeEmpty())
}

func TestAVerifyJobWaitsUntilProxiesKnowTheNewPods(t *testing.T) {
	for deployment, rollout := range map[string]string{"shop": "", "shop-canary": twoSteps} {
		t.Run(deployment, func(t *testing.T) {
			w := newWorld(t)
			w.apply(checked(true, "v1", rollout, ""))
			w.put("shop", checked(true, "v2", rollout, ""))
			w.runWithout("Deployment")
			// look says when the Deployment's status was written, and returns the runs that one reconcile then starts.
			look := func(ago time.Duration) []string {
				written := map[string]any{"manager": "kube-controller-manager", "subresource": "status", "time": w.Now.Add(-ago).Format(time.RFC3339)}
				w.Put(simulate.With(w.Get("Deployment", deployment), []any{written}, "metadata", "managedFields"))
				start := len(w.Log)
				w.reconcile()
				w.events = w.Log[start:]
				return w.did(simulate.Created, "Job")
			}
			for range 10 {
				w.Tick(nil)
				w.Expect(look(time.Second)).To(BeEmpty())
			}
			w.Expect(w.node("jobs.smoke")).To(say("waits for proxies to learn of the pods of app"))
			w.Expect(append(look(time.Minute), look(time.Minute)...)).To(HaveLen(1), "its Secret goes first")

			look(0)
			w.Expect(w.node("jobs.smoke")).To(beIn(claim.Progressing), "a run that has begun does not wait")
		})
	}
}

func TestAVerifyJobIsLedToTheCanary(t *testing.T) {
	w := newWorld(t)
	w.apply(checked(false, "v1", twoSteps, ""))
	w.put("shop", checked(false, "v2", twoSteps, ""))
	w.runWithout("Deployment")
	service := w.Get("Service", "shop-canary")
	w.Expect(service.Map("spec", "selector")).To(BeEquivalentTo(w.Get("Deployment", "shop-canary").Map("spec", "selector", "matchLabels")))
	w.Put(simulate.With(service, "10.0.0.9", "spec", "clusterIP"))
	w.Expect(w.runWithout("Job").Node("app")).To(haveReason(claim.Progressing, "Verifying"))
	w.Expect(w.object("jobs.smoke").List("spec", "template", "spec", "hostAliases")).To(ConsistOf(And(
		HaveKeyWithValue("ip", "10.0.0.9"), HaveKeyWithValue("hostnames", ContainElements("shop", "shop.ns.svc")))))
}

func TestAFailedReleaseRollsBackAsOne(t *testing.T) {
	for name, tc := range map[string]struct{ rollout, worker, fails, says string }{
		"at a canary step":       {twoSteps, "", "jobs.smoke", "as the new version did not pass jobs.smoke at canary step 1"},
		"when it has finished":   {"", "", "jobs.smoke", "as jobs.smoke failed (see kubectl logs job/shop-smoke-"},
		"with a worker behind":   {"", "dependsOn: [app]", "jobs.smoke", "as jobs.smoke failed"},
		"as a worker fails":      {twoSteps, "", "workers.mail", "as workers.mail passed its deadline"},
		"as a later worker does": {"", "dependsOn: [app]", "workers.mail", "as workers.mail passed its deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(checked(true, "v1", tc.rollout, tc.worker))
			w.failBad(tc.fails)
			w.Expect(w.apply(checked(true, "bad", tc.rollout, tc.worker))).To(beIn(claim.Failed))
			w.Expect(w.node("app")).To(And(haveReason(claim.Failed, claim.ReasonRolledBack), say(tc.says)))
			w.Expect(w.images()).To(Equal([]string{"v1", "v1", "v1"}))
			w.Expect(w.env("K")).To(HavePrefix("v1-"))
			w.Expect(w.reconcile().Wrote).To(BeFalse())

			w.Fails = func(resource.Object) bool { return false }
			w.Annotate("shop", claim.AnnotationRetry, "jobs.report=1")
			w.Expect(w.settle()).To(beIn(claim.Ready), "to retry any part retries all")
			w.Expect(w.images()).To(Equal([]string{"bad", "bad", "bad"}))
		})
	}
}

func TestARollbackReturnsToTheLastReleaseThatPassedAsAWhole(t *testing.T) {
	w := newWorld(t)
	w.apply(checked(true, "v1", "", ""))
	w.put("shop", checked(true, "v2", "", ""))
	w.Expect(w.runWithout("Job").Node("app")).To(beIn(claim.Ready))
	w.failBad("jobs.smoke")
	w.apply(checked(true, "bad", "", ""))
	w.Expect(w.images()).To(HaveEach("v1"))

	w.Expect(w.apply(checked(true, "bad", "", "replicas: 2"))).To(beIn(claim.Failed))
	w.Expect(w.did(simulate.Created, "Job")).To(HaveLen(1), "a change to any part tries all again")
}

func TestARemovedWorkerOutlastsAFailedRelease(t *testing.T) {
	w := newWorld(t)
	w.apply(checked(true, "v1", "", ""))
	w.failBad("jobs.smoke")
	w.apply(strings.Replace(checked(true, "bad", "", ""), "mail: {}", "", 1))
	w.Expect(w.images()).To(Equal([]string{"v1", "v1", "v1"}))
}

func TestOnlyWhatAsksForItRollsBack(t *testing.T) {
	for name, tc := range map[string]struct {
		rollback        bool
		rollout, worker string
		reason          string
		// images are those of the app, its canary, the worker and the CronJob.
		images []string
	}{
		"nothing":          {false, twoSteps, "", "VerificationFailed", []string{"v1", "bad", "bad", "bad"}},
		"the app":          {false, "rollback: true", "", claim.ReasonRolledBack, []string{"v1", "bad", "bad"}},
		"all but a worker": {true, "", "rollout: {rollback: false}", claim.ReasonRolledBack, []string{"v1", "bad", "v1"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(checked(tc.rollback, "v1", tc.rollout, tc.worker))
			w.failBad("jobs.smoke")
			w.Expect(w.apply(checked(tc.rollback, "bad", tc.rollout, tc.worker)).Node("app")).To(haveReason(claim.Failed, tc.reason))
			w.Expect(w.images()).To(Equal(tc.images))
		})
	}
}

func TestAddingVerificationRollsNoPod(t *testing.T) {
	w := newWorld(t)
	w.apply(strings.Replace(checked(false, "v1", twoSteps, ""), ", smoke: {when: Verify}", "", 1))
	w.Expect(w.apply(checked(true, "v1", twoSteps, ""))).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestAReleaseThatCannotBeCheckedIsRefused(t *testing.T) {
	w := newWorld(t)
	for spec, says := range map[string]string{
		"jobs: {smoke: {image: x, when: Verify}}":                                                   "has no app or worker to verify",
		"app: {image: x, rollout: {" + twoSteps + "}}, jobs: {s: {when: Verify, dependsOn: [app]}}": "could not verify the app's canary",
		"rollback: true": "has no app, worker or scheduled job",
	} {
		w.Expect(w.apply(spec)).To(And(beIn(claim.Invalid), say(says)))
	}
}
