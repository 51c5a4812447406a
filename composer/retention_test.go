package composer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func adopting(more string) string {
	return "infra: {db: {module: {source: modules, path: db}, state: {key: legacy}" + more + "}}"
}

func TestAStateHasOneManager(t *testing.T) {
	w := newWorld(t)
	w.put("owner", adopting(""))
	_, err := w.Settle("owner", true)
	w.Expect(err).NotTo(HaveOccurred())

	refused := And(haveReason(claim.Failed, "StateInUse"), say("of the claim owner"))
	w.Expect(w.apply(adopting(deletes)).Node("infra.db")).To(refused)
	w.Expect(w.apply(adopting(", mode: Observe"))).To(beIn(claim.Ready))
	w.Expect(w.apply(adopting(deletes)).Node("infra.db")).To(refused)

	w.DeleteClaim("owner")
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestTwoClaimsThatAdoptAStateAtOnceBothStop(t *testing.T) {
	w := newWorld(t)
	w.put("twin", adopting(deletes))
	w.reconcileClaim("twin")
	theirs := w.List("Terraform")[0]
	w.Put(simulate.With(theirs, "unseen", "spec", "backendConfig", "secretSuffix"))
	w.put("shop", adopting(deletes))
	w.reconcile()
	w.Put(theirs)

	w.Expect(w.settle().Node("infra.db")).To(haveReason(claim.Failed, "StateInUse"))
	w.Expect(w.List("Terraform")).To(And(HaveLen(2), HaveEach(HaveKeyWithValue("spec", HaveKeyWithValue("destroyResourcesOnDeletion", false)))))
}

func TestAnInvalidClaimCanTakeBackDelete(t *testing.T) {
	cases := map[string]struct {
		from, to string
		deletes  bool
	}{
		"SaysRetain":       {"", ", deletionPolicy: Retain", false},
		"MisspellsRetain":  {"", ", deletionPolicy: retain", false},
		"DropsDelete":      {deletes, "", false},
		"StillSaysDelete":  {deletes, deletes, true},
		"LeavesTheDefault": {"", "", true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(`environments: e: {namespaces: ["*"], defaults: infra: deletionPolicy: "Delete"}`)
			w.apply("infra: {b: {" + plain + tc.from + "}}")
			w.Expect(w.apply("app: {imaeg: x}, infra: {b: {" + plain + tc.to + "}}")).To(beIn(claim.Invalid))
			w.Expect(w.object("infra.b").Get("spec", "destroyResourcesOnDeletion")).To(Equal(tc.deletes))
		})
	}
}

func TestRetainGetsThroughWithAMove(t *testing.T) {
	for name, tc := range map[string]struct{ from, to, typo string }{
		"AndATypo":         {"b: {", "c: {movedFrom: b, ", "app: {imaeg: x}, "},
		"AgainAndATypo":    {"c: {movedFrom: b, ", "d: {movedFrom: b, ", "app: {imaeg: x}, "},
		"BackAndATypo":     {"c: {movedFrom: b, ", "b: {", "app: {imaeg: x}, "},
		"WithoutMovedFrom": {"b: {", "c: {", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("infra: {" + tc.from + plain + deletes + "}}")
			w.Expect(w.apply(tc.typo + "infra: {" + tc.to + plain + ", deletionPolicy: Retain}}")).NotTo(beIn(claim.Ready))
			w.Expect(w.List("Terraform")).To(ConsistOf(destroying(false)))
		})
	}
}

func destroying(on bool) OmegaMatcher {
	return HaveKeyWithValue("spec", HaveKeyWithValue("destroyResourcesOnDeletion", on))
}

func TestARisingFloorWinsAtOnce(t *testing.T) {
	const environment = `environments: e: {namespaces: ["*"], values: std.environments.default.values}` + "\n"
	const floor = environment + `environments: e: floor: deletionPolicy: "Retain"`
	const spec = "app: {image: x, access: {b: read}}, infra: {b: {" + plain + deletes + "}}"
	t.Run("OverAClaimThatSaysDelete", func(t *testing.T) {
		w := newWorld(t)
		w.use(environment)
		w.apply(spec)
		w.use(floor)
		w.Expect(w.apply(spec)).To(And(beIn(claim.Invalid), say("must be Retain")))
		w.Expect(w.object("infra.b")).To(destroying(false))
		w.Expect(w.object("identity")).To(destroying(true))
	})
	t.Run("OverAnEntryThatIsAboutToGo", func(t *testing.T) {
		w := newWorld(t)
		w.use(environment)
		w.apply("infra: {b: {" + plain + deletes + "}}")
		w.put("shop", "")
		w.reconcile()
		w.use(floor)
		w.Expect(w.apply("")).To(beIn(claim.Ready))
		w.Expect(w.did(simulate.Gone, "Terraform")).To(ConsistOf("infra.b"))
		w.Expect(w.did(simulate.Destroyed, "Terraform")).To(BeEmpty())
	})
}

func TestAStateIsHandedOverToTheEntryThatAdoptsIt(t *testing.T) {
	for name, app := range map[string]string{"Alone": "", "InUse": "app: {image: x, dependsOn: [infra.KEY]}, "} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(strings.Replace(app, "KEY", "b", 1) + "infra: {b: {" + plain + deletes + "}}")
			state := w.object("infra.b").Text("spec", "backendConfig", "secretSuffix")
			w.put("shop", strings.Replace(app, "KEY", "db", 1)+strings.Replace(adopting(deletes), "legacy", state, 1))
			_, err := w.Settle("shop", true)
			w.Expect(err).NotTo(HaveOccurred())
			w.Expect(w.Log).NotTo(ContainElement(HaveField("Action", simulate.Destroyed)))
			w.Expect(w.Status("shop")).To(And(beIn(claim.Ready), HaveField("Nodes", Not(ContainElement(HaveField("ID", "infra.b"))))))
		})
	}
}

func TestAnObjectThatLeavesARetainedEntryStays(t *testing.T) {
	w := newWorld(t)
	w.use(store)
	w.apply("infra: {s: {store: {volumes: 2}}}")
	w.Expect(w.apply("infra: {s: {store: {volumes: 1}}}")).To(And(beIn(claim.Ready), say("keeps PersistentVolumeClaim shop-s-")))
	w.Expect(w.List("PersistentVolumeClaim")).To(HaveLen(2))

	w.Expect(w.apply("infra: {s: {store: {volumes: 1}" + deletes + "}}").Message).To(Equal("infra.s is ready"))
	w.Expect(w.List("PersistentVolumeClaim")).To(HaveLen(1))
}

func TestPromise3AnEntryThatARetainedObjectUsesNamesThatObject(t *testing.T) {
	w := newWorld(t)
	w.use(store)
	w.apply("infra: {s: {store: {volumes: 2}, dependsOn: [infra.b]}, b: {" + plain + deletes + "}}")
	kept := w.List(volume)[1].Ref()
	w.Expect(w.apply(volumes("1", "")).Message).To(Equal("infra.b stays until " + kept.String() + ", which infra.s keeps, is gone; delete that by hand, or put infra.b back"))
	w.Expect(w.Log).NotTo(ContainElement(HaveField("Action", simulate.Destroyed)))

	w.Delete(kept.Kind, kept.Name)
	w.Expect(w.settle().Message).To(Equal("infra.s is ready"))
}
