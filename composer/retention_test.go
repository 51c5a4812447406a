package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/simulator"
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
	_, err := w.Reconcile("twin", simulator.Faults{})
	w.Expect(err).NotTo(HaveOccurred())
	theirs := w.List("Terraform")[0]
	w.Put(simulator.With(theirs, "unseen", "spec", "backendConfig", "secretSuffix"))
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

func TestAnObjectThatLeavesARetainedEntryStays(t *testing.T) {
	w := newWorld(t)
	w.use(`environments: e: namespaces: ["*"]
		types: store: {
			#params: volumes: *1 | int
			#node: _
			kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
			for i in [1, 2] if i <= #params.volumes {
				objects: "v\(i)": {role: "Main", health: healthy: "true"}
				objects: "v\(i)": manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "\(#node.name)-\(i)"}
			}
		}`)
	w.apply("infra: {s: {store: {volumes: 2}}}")
	w.Expect(w.apply("infra: {s: {store: {volumes: 1}}}")).To(And(beIn(claim.Ready), say("keeps PersistentVolumeClaim shop-s-")))
	w.Expect(w.List("PersistentVolumeClaim")).To(HaveLen(2))

	w.Expect(w.apply("infra: {s: {store: {volumes: 1}" + deletes + "}}").Message).To(Equal("infra.s is ready"))
	w.Expect(w.List("PersistentVolumeClaim")).To(HaveLen(1))
}
