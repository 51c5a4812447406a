package composer_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

func TestOnlyAnEntryThatHasBegunToApplyIsDestroyed(t *testing.T) {
	w := newWorld(t)
	w.put("shop", "infra: {b: {"+plain+deletes+"}}")
	w.runWithout("Terraform")
	w.Expect(w.object("infra.b").Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())

	w.failing = []string{"infra.b"}
	w.Expect(w.settle().Node("infra.b")).To(haveReason(claim.Failed, "ApplyFailed"))
	w.Expect(w.object("infra.b").Get("spec", "destroyResourcesOnDeletion")).To(BeTrue(), "a failed apply may have made something")
}

func TestANewClaimShowsWhyItsPredecessorStays(t *testing.T) {
	const spec = "infra: {b: {" + plain + deletes + "}}"
	w := newWorld(t)
	w.apply(spec)
	w.failing = []string{"infra.b"}
	w.DeleteClaim("shop")
	w.Expect(w.apply(spec).Node("infra.b")).To(And(HaveField("Reason", claim.ReasonDestroyFailed), say("simulated failure")))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestAnEdgeIsReversedInOneReconcile(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {a: {bucket: {}, dependsOn: [infra.b]}, b: {queue: {}}}")
	w.put("shop", "infra: {a: {bucket: {}}, b: {queue: {}, dependsOn: [infra.a]}}")
	w.reconcile()
	w.Expect(w.usagesOfEntries()).To(HaveLen(1))
	w.Expect(w.usagesOfEntries()[0].Text("spec", "of", "resourceRef", "name")).To(Equal(w.object("infra.a").Ref().Name))
}

// The garbage collector deletes a Usage that has no other owner, and a foreground deletion then waits for its user to go.
func TestARetainedObjectOwnsItsUsage(t *testing.T) {
	w := newWorld(t)
	w.AddPeer("peer", "AllowList")
	w.put("owner", "infra: {b: {"+plain+", shareWith: [shop]}}")
	w.Expect(w.apply("offloading: {dependsOn: [infra.b]}, infra: {b: {ref: {claim: owner, key: b}}}")).To(beIn(claim.Ready))
	w.Expect(w.usagesOfEntries()).To(HaveLen(1))
	w.Expect(w.usagesOfEntries()[0].List("metadata", "ownerReferences")).To(ContainElement(HaveKeyWithValue("uid", w.object("offloading").UID())))

	w.Expect(w.apply("app: {imaeg: x}")).To(beIn(claim.Invalid))
	w.Expect(w.events).To(BeEmpty(), "a bad claim leaves the Usage its owner")
}

// usagesOfEntries leaves out the Usages of pinned sources.
func (w *world) usagesOfEntries() []resource.Object {
	return slices.DeleteFunc(w.List("Usage"), func(u resource.Object) bool { return u.Text("spec", "of", "kind") == "OCIRepository" })
}

// The garbage collector doubles its wait with each refusal, so each level of Usages that waits for it doubles a teardown.
func TestOnlyTheDeletionOfAPinnedSourceIsReplayed(t *testing.T) {
	w := newWorld(t)
	w.apply(moduleChain)
	replayed := map[string]any{}
	for _, u := range w.List("Usage") {
		replayed[u.Text("spec", "of", "kind")] = u.Get("spec", "replayDeletion")
	}
	w.Expect(replayed).To(Equal(map[string]any{"OCIRepository": true, "Terraform": false}))
}
