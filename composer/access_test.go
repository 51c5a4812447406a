package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// granting returns a claim with a migration, whose app reads the named buckets of a, b and c.
func granting(image, access, more string) string {
	return "app: {image: " + image + ", access: {" + access + "}, rollout: {rollback: true}}, jobs: {m: {when: BeforeRollout}}, " +
		"infra: {a: {bucket: {}}, b: {bucket: {}}, c: {bucket: {}}}" + more
}

func (w *world) roles() string { return asJSON(w.object("identity").Get("spec", "vars")) }

func TestAGrantOutlivesThePodsThatHaveIt(t *testing.T) {
	const worker = ", workers: {old: {}}"
	cases := map[string]struct{ to, failing, kept string }{
		"HeldApp":       {granting("next", "b: read", worker), "jobs.m", "shop-a-"},
		"RolledBackApp": {granting("next", "b: read", worker), "app", "shop-a-"},
		"RemovedWorker": {granting("next", "a: read", ""), "jobs.m", "workers-old"},
		"RenamedWorker": {granting("first", "a: read", ", workers: {new: {}}"), "workers.new", "workers-old"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(granting("first", "a: read", worker))
			w.failing = []string{tc.failing}
			w.Expect(w.apply(tc.to)).To(beIn(claim.Failed))
			w.LoseStatus("shop")
			w.Check(w.node("identity").Object.Name)
			w.settle()
			w.Expect(w.roles()).To(ContainSubstring(tc.kept))

			w.failing = nil
			w.Annotate("shop", claim.AnnotationRetry, tc.failing+"=1")
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.roles()).NotTo(ContainSubstring(tc.kept))
		})
	}
}

func TestOnlyAnExchangeOfGrantsTakesTwoApplies(t *testing.T) {
	w := newWorld(t)
	w.apply(granting("x", "a: read", ""))
	for _, step := range []struct {
		access  string
		applies int
	}{{"a: read, b: read", 1}, {"b: read", 1}, {"b: readWrite", 1}, {"b: read", 1}, {"c: read", 2}} {
		w.Expect(w.apply(granting("x", step.access, ""))).To(beIn(claim.Ready))
		w.Expect(w.did(simulate.Applied, "Terraform")).To(HaveLen(step.applies), step.access)
	}
}

func TestAGrantThatFailedToApplyIsNotKept(t *testing.T) {
	w := newWorld(t)
	w.apply(granting("x", "a: read", ""))
	w.failing = []string{"identity"}
	w.apply(granting("x", "b: read", ""))
	w.apply(granting("x", "c: read", ""))
	w.Expect(w.roles()).To(And(ContainSubstring("shop-a-"), Not(ContainSubstring("shop-b-")), ContainSubstring("shop-c-")))
}

func TestAnEntryOutlivesTheGrantOnIt(t *testing.T) {
	const queue = "q: {queue: {}}"
	w := newWorld(t)
	w.apply("app: {image: first, access: {b: read, q: read}}, infra: {b: {" + plain + deletes + "}, " + queue + "}")
	w.failing = []string{"app"}
	w.Expect(w.apply("app: {image: next, access: {q: read}}, infra: {" + queue + "}").Node("infra.b")).To(haveReason(claim.Removing, claim.ReasonStillNeeded))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("infra.b"))
}

func TestAGrantOutlivesAWaveThatTheSameEditRemoves(t *testing.T) {
	const waves = "rollout: {waves: [{name: a, placement: {strategy: Local}}, {name: b, placement: {strategy: Local}}]}"
	const infra = "infra: {a: {bucket: {}}, b: {bucket: {}}}"
	w := newWorld(t)
	w.apply("app: {image: x, access: {a: read}, " + waves + "}, " + infra)
	w.put("shop", "app: {image: x, access: {b: read}}, "+infra)
	for range 40 {
		w.reconcile()
		if w.Get("Deployment", "shop-b") != nil {
			w.Expect(w.roles()).To(ContainSubstring("shop-a-"))
		}
		w.Tick(nil)
	}
	w.Expect(w.Status("shop")).To(beIn(claim.Ready))
	w.Expect(w.roles()).NotTo(ContainSubstring("shop-a-"))
}
