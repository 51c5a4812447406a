package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/simulator"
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
			w.Expect(w.did(simulator.Deleted, "Job")).To(BeEmpty())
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
	w.Expect(w.did(simulator.Destroyed, "Terraform")).To(ConsistOf("infra.b"))
}
