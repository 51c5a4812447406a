package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func manifests(key, more string) string {
	return "manifests: {" + key + ": {sourceRef: {name: s}" + more + "}}"
}

// flux matches a Kustomization by its deletionPolicy, and by whether it marks what holds data.
func flux(policy string, marks bool) OmegaMatcher {
	patches := Not(HaveKey("patches"))
	if marks {
		patches = Not(patches)
	}
	return HaveKeyWithValue("spec", And(HaveKeyWithValue("deletionPolicy", policy), patches))
}

func TestManifestsRetainTheirDataUnlessTheySayDelete(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(manifests("a", ""))).To(beIn(claim.Ready))
	w.Expect(w.List("Kustomization")).To(ConsistOf(flux("WaitForTermination", true)))
	w.Expect(w.apply(manifests("b", deletes))).To(beIn(claim.Ready), "they may be renamed")
	w.Expect(w.List("Kustomization")).To(ConsistOf(flux("WaitForTermination", false)))

	w.use(`environments: e: {namespaces: ["*"], floor: deletionPolicy: "Retain"}`)
	w.Expect(w.apply(manifests("b", deletes))).To(And(beIn(claim.Invalid), say("spec.manifests.b.deletionPolicy: must be Retain")))
	w.Expect(w.List("Kustomization")).To(ConsistOf(flux("WaitForTermination", true)))
}

func TestFluxDeletesNothingUntilItHasMarkedWhatToRetain(t *testing.T) {
	for name, before := range map[string]func(*testing.T, *world){
		"Delete": func(_ *testing.T, w *world) { w.apply(manifests("a", deletes)) },
		"FirstLibrary": func(t *testing.T, w *world) {
			current := w.catalog
			w.catalog = firstLibrary(t)
			w.apply(manifests("a", ""))
			w.catalog = current
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before(t, w)
			w.put("shop", manifests("a", ""))
			w.runWithout("Kustomization")
			w.Expect(w.List("Kustomization")).To(ConsistOf(flux("Orphan", true)))

			w.put("shop", "")
			w.runWithout("Kustomization")
			w.Expect(w.did(simulate.Deleted, "Kustomization")).To(BeEmpty())
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.events).To(ContainElement(And(HaveField("Action", simulate.Deleted), HaveField("Object", flux("WaitForTermination", true)))))
		})
	}
}
