package composer_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func TestAnAppIsHeldUntilItsBucketApplies(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(hello("web:1", plain))).To(beIn(claim.Ready))
	before := w.object("app")

	w.failing = []string{"infra.assets"}
	w.Expect(w.apply(hello("web:2", versioned))).To(And(beIn(claim.Failed),
		HaveField("Message", "app is held at web:1: infra.assets failed to apply: simulated failure")))
	w.Expect(w.object("app")).To(Equal(before))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeTrue())
}

func TestAHotfixShipsPastALaterFailure(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.failing = []string{"infra.assets"}
	w.Drift(w.node("infra.assets").Object.Name)
	w.Check(w.node("infra.assets").Object.Name)
	w.Expect(w.settle()).To(beIn(claim.Degraded))

	w.Expect(w.apply(hello("web:2", plain))).To(beIn(claim.Degraded))
	w.Expect(w.restarted()).To(BeTrue())

	// Losing the status costs a wait, and changes nothing.
	w.LoseStatus("shop")
	w.Expect(w.apply(hello("web:3", plain)).Node("app")).To(beIn(claim.Held))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestAnOverrideOpensTheGateUntilItExpires(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.failing = []string{"infra.assets"}
	w.Annotate("shop", claim.AnnotationOverride, "infra.assets="+w.Now.Add(5*time.Second).Format(time.RFC3339))
	w.Expect(w.apply(hello("web:2", versioned))).To(And(beIn(claim.Failed), say("overridden until")))
	w.Expect(w.restarted()).To(BeTrue())
	w.Expect(w.reconcile().Response.TTL).To(Equal(5 * time.Second))

	w.Now = w.Now.Add(5 * time.Second)
	w.Expect(w.apply(hello("web:3", versioned)).Node("app")).To(beIn(claim.Held))
}

func TestABadClaimChangesNothingButRetention(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain+", deletionPolicy: Delete"))
	w.Expect(w.apply("app: {imaeg: x}")).To(And(beIn(claim.Invalid), say(`spec.app.imaeg: unknown field`)))
	w.Expect(w.events).To(BeEmpty())

	w.apply("app: {imaeg: x}, infra: {assets: {deletionPolicy: Retain}}")
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())
}

func TestAStaleReadCannotUndoARelease(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.put("shop", hello("web:2", plain))
	w.reconcile()
	w.put("shop", hello("web:3", versioned))
	r, err := w.Reconcile("shop", simulate.Faults{Stale: func(o resource.Object) bool { return o.Ref().Kind == "Deployment" }})
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(r.Complete).To(BeFalse())
	w.Expect(asJSON(w.object("app")["spec"])).To(ContainSubstring("web:2"))
}

func TestStatusSaysWhatIsWrong(t *testing.T) {
	stranger := func(kind, name string) resource.Object {
		return resource.Object{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name}}
	}
	cases := map[string]struct {
		arrange      func(w *world)
		node, reason string
	}{
		"NoCRD":        {func(w *world) { w.Uninstalled = []string{"Terraform"}; w.settle() }, "infra.assets", "CRDMissing"},
		"NameTaken":    {func(w *world) { w.Put(stranger("Service", "shop")); w.settle() }, "app", "NameTaken"},
		"OutputsTaken": {func(w *world) { w.Put(stranger("Secret", "shop-assets-4f4860cf-outputs")); w.settle() }, "infra.assets", "NameTaken"},
		"NoRunner":     {func(w *world) { w.reconcile(); w.Delete("ServiceAccount", "tf-runner"); w.reconcile() }, "infra.assets", "RunnerMissing"},
		"Timeout":      {func(w *world) { w.reconcile(); w.Now = w.Now.Add(2 * time.Hour); w.reconcile() }, "infra.assets", "DeadlineExceeded"},
		"Refused": {func(w *world) {
			for range 2 {
				_, _ = w.Reconcile("shop", simulate.Faults{Refuses: func(resource.Object) bool { return true }})
			}
		}, "infra.assets", "NotAccepted"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.put("shop", hello("web:1", plain))
			tc.arrange(w)
			w.Expect(w.node(tc.node)).To(haveReason(claim.Failed, tc.reason))
			w.Expect(w.Status("shop")).To(And(beIn(claim.Failed), say(tc.node+" ")))
		})
	}
}

func TestAMissingSecretIsNamed(t *testing.T) {
	w := newWorld(t)
	w.put("shop", "app: {image: x, env: {K: $(secrets.api.key)}}")
	w.reconcile()
	w.Now = w.Now.Add(time.Minute)
	w.Expect(w.reconcile().Response.Status).To(say("Secret api does not exist"))
}

func TestAMissingOutputHoldsItsUsers(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	outputs := w.Get("Secret", w.node("infra.assets").Object.Name+"-outputs")
	w.Put(simulate.With(outputs, nil, "data", "name"))
	w.apply(hello("web:2", plain))
	w.Expect(w.node("infra.assets")).To(haveReason(claim.Degraded, "OutputMissing"))
	w.Expect(w.did(simulate.Changed, "Deployment")).To(BeEmpty())
}

func TestAnotherObjectsSecretIsNotAnOutput(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	outputs := w.Get("Secret", w.node("infra.assets").Object.Name+"-outputs")
	owner := []any{map[string]any{"kind": "Terraform", "name": "other", "controller": true}}
	w.Put(simulate.With(outputs, owner, "metadata", "ownerReferences"))
	w.Expect(w.reconcile().Response.Status.Outputs).To(BeEmpty())
}

func TestAStatusEscapesWhatWouldReorderIt(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(`app: {image: a, env: {A: "$(infra.a\u202eb)"}}`)).To(say(`a\u202eb`))

	w.Apply(claim.Claim{Name: "shop"}, nil, errors.New("a\u202eb"))
	w.Expect(w.settle()).To(say(`a\u202eb`))
}
