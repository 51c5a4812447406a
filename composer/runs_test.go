package composer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func withJob(image, when string) string {
	return "app: {image: " + image + "}, jobs: {j: {when: " + when + "}}"
}

// start applies a claim up to its new Job, and gives that a status.
func (w *world) start(spec string, status map[string]any) resource.Object {
	w.put("shop", spec)
	w.runWithout("Job")
	job := w.object("jobs.j")
	w.setStatus(job, status)
	w.reconcile()
	return job
}

var (
	running = map[string]any{"active": 1.0, "ready": 1.0}
	unready = map[string]any{"active": 1.0, "ready": 0.0}
)

func TestNoEditStopsAJobThatIsRunning(t *testing.T) {
	for name, edit := range map[string]string{
		"Change":  withJob("third", "BeforeRollout"),
		"Revert":  withJob("first", "BeforeRollout"),
		"Removal": "app: {image: first}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(withJob("first", "BeforeRollout"))
			job := w.start(withJob("second", "BeforeRollout"), running)
			w.put("shop", edit)
			w.Expect(w.runWithout("Job")).To(And(beIn(claim.Progressing), say(job.Ref().Name)))
			w.Expect(w.did(simulate.Deleted, "Job")).To(BeEmpty())
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.Get("Job", job.Ref().Name)).To(BeNil())
		})
	}
}

func TestOnlyAJobThatNeverRanIsGivenUp(t *testing.T) {
	cases := map[string]struct {
		before, after map[string]any
		givenUp       bool
	}{
		"NeverReady":      {unready, unready, true},
		"NotYetReported":  {map[string]any{}, unready, true},
		"PodIsStopping":   {running, unready, false},
		"PodHasSucceeded": {map[string]any{}, map[string]any{"ready": 0.0, "succeeded": 1.0}, false},
		"PodIsNotCounted": {map[string]any{}, map[string]any{"ready": 0.0, "uncountedTerminatedPods": map[string]any{"succeeded": []any{"uid"}}}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			job := w.start(withJob("first", "Once"), tc.before)
			w.put("shop", withJob("second", "Once"))
			w.runWithout("Job")
			w.setStatus(job, tc.after)
			w.runWithout("Job")
			w.Expect(w.Get("Job", job.Ref().Name).Terminating()).To(Equal(tc.givenUp))
		})
	}
}

func TestAScheduledRunKeepsWhatItWasStartedWith(t *testing.T) {
	w := newWorld(t)
	w.apply("jobs: {r: {image: x, schedule: '@daily', env: {B: $(infra.b.name)}}}, infra: {b: {" + plain + deletes + "}}")
	w.setStatus(w.object("jobs.r"), map[string]any{"active": []any{map[string]any{"name": "run"}}})
	w.put("shop", "jobs: {r: {image: x, schedule: '@daily'}}")
	w.Expect(w.runWithout("CronJob").Node("infra.b")).To(haveReason(claim.Removing, claim.ReasonStillNeeded))

	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("infra.b"))
}

func TestARunThatHasSucceededIsRemembered(t *testing.T) {
	deleteJobs := func(w *world) {
		for _, job := range w.List("Job") {
			w.Delete("Job", job.Ref().Name)
		}
	}
	for name, lose := range map[string]func(*world){
		"JobDeleted":            deleteJobs,
		"RestoredWithoutJob":    func(w *world) { deleteJobs(w); w.Restore() },
		"RestoredWithoutStatus": (*world).Restore,
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(image string) string {
				return "app: {image: " + image + ", env: {A: 'a$$b'}, files: {/a: b}}, jobs: {m: {when: BeforeRollout}, seed: {when: Once}}"
			}
			w := newWorld(t)
			w.applyEdition(0, spec("first"))
			lose(w)
			w.Expect(w.apply(spec("first"))).To(beIn(claim.Ready))
			w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
			w.Expect(w.List("Job")).NotTo(ContainElement(HaveKey("status")), "no pod was started")
			w.Expect(w.reconcile().Wrote).To(BeFalse())

			for _, image := range []string{"second", "first"} {
				w.Expect(w.apply(spec(image))).To(beIn(claim.Ready))
				w.Expect(w.did(simulate.Created, "Job")).To(Equal([]string{"jobs.m"}))
			}
			w.apply("")
			w.Expect(w.List("ConfigMap")).To(BeEmpty())
		})
	}
}

func TestAJobWaitsForTheRunThatItMayReplace(t *testing.T) {
	for name, edit := range map[string]string{
		"Renamed":   "app: {image: second}, jobs: {k: {when: BeforeRollout}}",
		"Scheduled": "app: {image: second}, jobs: {j: {schedule: '@daily'}}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(withJob("first", "BeforeRollout"))
			job := w.start(withJob("second", "BeforeRollout"), running)
			w.put("shop", edit)
			w.Expect(w.runWithout("Job")).To(And(beIn(claim.Progressing), say(job.Ref().Name)))
			w.Expect(append(w.did(simulate.Created, "Job"), w.did(simulate.Created, "CronJob")...)).To(BeEmpty())
			w.Expect(w.Get("Job", job.Ref().Name).Terminating()).To(BeFalse())
			w.Expect(w.settle()).To(beIn(claim.Ready))
		})
	}
}

func TestARenamedJobGivesUpARunThatNeverStarted(t *testing.T) {
	w := newWorld(t)
	w.apply(withJob("first", "BeforeRollout"))
	job := w.start(withJob("typo", "BeforeRollout"), unready)
	w.put("shop", "app: {image: second}, jobs: {k: {when: BeforeRollout}}")
	w.runWithout("Job")
	w.Expect(w.Get("Job", job.Ref().Name).Terminating()).To(BeTrue())
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty(), "its pod may still be stopping")
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestNoEditStopsAJobInItsInitContainers(t *testing.T) {
	const spec = "jobs: {j: {image: first, when: Once, initContainers: {dump: {command: [dump]}}}}"
	for name, edit := range map[string]string{"Change": strings.Replace(spec, "first", "second", 1), "Removal": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			job := w.start(spec, unready)
			w.put("shop", edit)
			w.Expect(w.runWithout("Job").Node("jobs.j").Reason).To(Equal(claim.ReasonRunActive))
			w.Expect(w.Get("Job", job.Ref().Name).Terminating()).To(BeFalse())
			w.Expect(w.settle()).To(beIn(claim.Ready))
		})
	}
}

func TestAJobThatHangsInItsInitContainersNamesTheWayOut(t *testing.T) {
	const spec = "jobs: {j: {image: mistyped, when: Once, initContainers: {dump: {command: [dump]}}}}"
	for name, edit := range map[string]string{"Change": strings.Replace(spec, "mistyped", "fixed", 1), "Removal": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			job := w.start(spec, unready).Ref().Name
			w.put("shop", edit)
			w.Expect(w.runWithout("Job").Node("jobs.j")).To(And(say(job), say("to stop that, delete it")))
			w.Expect(w.Delete("Job", job)).To(BeTrue())
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.Get("Job", job)).To(BeNil())
		})
	}
}

func TestNoEditStopsAScheduledRun(t *testing.T) {
	for name, edit := range map[string]string{
		"Removal":     "",
		"Rename":      "jobs: {s: {image: x, schedule: '@daily'}}",
		"Unscheduled": "jobs: {r: {image: x, when: Once}}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("jobs: {r: {image: x, schedule: '@daily', files: {/a: b}}}")
			w.setStatus(w.object("jobs.r"), map[string]any{"active": []any{map[string]any{"name": "run"}}})
			w.put("shop", edit)
			w.Expect(w.runWithout("CronJob")).To(And(beIn(claim.Progressing), say("CronJob shop-r")))
			w.Expect(w.events).To(HaveEach(HaveField("Action", simulate.Changed)), "nothing starts, and nothing goes")
			w.Expect(w.Get("CronJob", "shop-r").Get("spec", "suspend")).To(BeTrue(), "it starts no more runs")

			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.Get("CronJob", "shop-r")).To(BeNil())
		})
	}
}

func TestACronJobThatIsPutBackIsOnItsScheduleAgain(t *testing.T) {
	const spec = "jobs: {r: {image: x, schedule: '@daily'}}"
	w := newWorld(t)
	w.apply(spec)
	w.put("shop", "")
	w.reconcile()
	w.Expect(w.Get("CronJob", "shop-r").Map("spec")).To(HaveKey("suspend"))
	w.Expect(w.apply(spec)).To(beIn(claim.Ready))
	w.Expect(w.Get("CronJob", "shop-r").Map("spec")).NotTo(HaveKey("suspend"))
}
