package composer_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const byPhase = `health: healthy: "self.status.phase == 'Up'"`

// report writes the cache's status as an operator that names no generation would, a second after what came before.
func (w *world) report(phase, note string) {
	w.Now = w.Now.Add(time.Second)
	o := w.object("infra.c")
	ready := map[string]any{"type": "Ready", "status": map[bool]string{true: "True", false: "False"}[phase == "Up"]}
	o = simulate.With(o, map[string]any{"phase": phase, "note": note, "conditions": []any{ready}}, "status")
	managers, _ := o.Get("metadata", "managedFields").([]any)
	own := map[string]any{"manager": "operator", "subresource": "status", "time": w.Now.Format(time.RFC3339)}
	w.Put(simulate.With(o, append(slices.Clip(managers[:1]), own), "metadata", "managedFields"))
}

func (w *world) after(d time.Duration) claim.Status {
	w.Now = w.Now.Add(d)
	return w.settle()
}

// changedCache returns a claim whose cache was healthy, and has just been changed along with the app.
func changedCache(t *testing.T, more string) *world {
	w := newWorld(t)
	w.use(cache(more))
	w.controls("Cache")
	w.apply(cached("first", "1"))
	w.report("Up", "")
	w.Expect(w.after(time.Hour)).To(beIn(claim.Ready))
	w.apply(cached("second", "2"))
	return w
}

func TestPromise3AStatusWithNoGenerationMustShowAChange(t *testing.T) {
	cases := map[string]func(w *world){
		"ItIsSeenAtWork": func(w *world) {
			w.report("Resizing", "")
			w.Expect(w.settle().Node("app")).To(beIn(claim.Held))
			w.report("Up", "")
		},
		"ItNotesTheChangeBeforeItStarts": func(w *world) {
			w.report("Up", "size 2")
			w.Expect(w.after(2 * time.Second).Node("app")).To(beIn(claim.Held))
			w.report("Resizing", "size 2")
			w.Expect(w.after(time.Hour / 6).Node("app")).To(beIn(claim.Held))
			w.report("Up", "size 2")
		},
		"ItWentAndCameBackUnseen": func(w *world) {
			w.report("Resizing", "")
			w.report("Up", "")
			w.Now = w.Now.Add(10 * time.Second)
		},
		"ItHasNoStatusSubresource": func(w *world) {
			w.setStatus(w.object("infra.c"), simulate.With(w.object("infra.c").Map("status"), "size 2", "note"))
		},
		"APersonConfirmsIt": func(w *world) {
			w.Expect(w.after(2 * time.Minute).Node("infra.c")).To(And(
				haveReason(claim.AwaitingApproval, "ChangeNotShown"), say("check that its operator runs"), say("purlin approve shop infra.c")))
			w.approve("infra.c")
		},
		"TheOperatorComesBackLate": func(w *world) {
			w.Expect(w.after(3 * time.Minute)).To(beIn(claim.AwaitingApproval))
			w.report("Up", "size 2")
			w.Expect(w.settle()).To(beIn(claim.Progressing))
			w.Now = w.Now.Add(10 * time.Second)
		},
		"ItIsUndone": func(w *world) { w.apply(cached("second", "1")) },
	}
	for rule, more := range map[string]string{"Kstatus": "", "ARule": byPhase} {
		for name, shows := range cases {
			t.Run(rule+"/"+name, func(t *testing.T) {
				w := changedCache(t, more)
				w.Expect(w.after(time.Minute).Node("infra.c")).To(And(beIn(claim.Progressing), say("to show its change")))
				w.Expect(w.node("app")).To(beIn(claim.Held))
				shows(w)
				w.Expect(w.settle()).To(beIn(claim.Ready))
				w.Expect(w.object("infra.c").Annotation(claim.AnnotationRecord)).NotTo(ContainSubstring("baseline"))
				w.Expect(w.reconcile().Wrote).To(BeFalse())
			})
		}
	}
}

func TestAConfirmationCoversOneChange(t *testing.T) {
	w := changedCache(t, byPhase)
	w.after(time.Hour)
	w.Expect(w.approve("infra.c")).To(beIn(claim.Ready))
	w.apply(cached("second", "3"))
	w.Expect(w.after(time.Hour).Node("infra.c")).To(haveReason(claim.AwaitingApproval, "ChangeNotShown"))
}

func TestAStatusFromBeforeTheChangeDoesNotShowIt(t *testing.T) {
	w := changedCache(t, byPhase)
	changed := w.Now
	w.Now = changed.Add(-2 * time.Second)
	w.report("Up", "written between our read and our write")
	w.Now = changed
	w.Expect(w.after(time.Minute).Node("app")).To(beIn(claim.Held))

	w.LoseStatus("shop")
	w.Expect(w.settle().Node("app")).To(beIn(claim.Held))
	w.Expect(w.apply(cached("second", "3")).Node("app")).To(beIn(claim.Held))
}

func TestAChangeThatNoStatusNeedShowPassesAtOnce(t *testing.T) {
	for name, more := range map[string]string{
		"ItIsListedAsUnreported": byPhase + `, unreported: ["spec.size"]`,
		"TheRuleReadsNoStatus":   `health: healthy: "true"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := changedCache(t, more)
			w.Expect(w.Status("shop")).To(beIn(claim.Ready))
		})
	}
	t.Run("OnlyItsLabelsChange", func(t *testing.T) {
		w := changedCache(t, byPhase)
		w.apply(cached("second", "1"))
		w.use(cache(byPhase + `, manifest: metadata: labels: team: "a"`))
		w.Expect(w.apply(cached("second", "1"))).To(beIn(claim.Ready))
		w.Expect(w.did(simulate.Changed, "Cache")).NotTo(BeEmpty())
	})
	t.Run("AGenerationFurtherDown", func(t *testing.T) {
		w := changedCache(t, byPhase)
		w.report("Up", "")
		o := w.object("infra.c")
		w.Put(simulate.With(o, []any{map[string]any(resource.Object{"observedGeneration": float64(o.Generation())})}, "status", "parents"))
		w.Expect(w.settle()).To(beIn(claim.Ready))
	})
}
