package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// callsToReconcile counts those of one reconcile that starts with no answers, as each does before Crossplane 2.4.
func (w *world) callsToReconcile() (calls int) {
	advance := w.Advance
	defer func() { w.Advance = advance }()
	w.Advance = func(req composer.Request) composer.Response {
		calls++
		return advance(req)
	}
	_, err := w.Reconcile("shop", simulate.Faults{Unseeded: true})
	w.Expect(err).NotTo(HaveOccurred())
	return calls
}

// Crossplane allows six calls, however deep the claim is.
func TestAChangeTakesNoMoreCallsForWhatItNeeds(t *testing.T) {
	calls := func(others, needs string) int {
		w := newWorld(t)
		w.AddPeer("peer", "AllowList")
		spec := func(versioning string) string {
			return "infra: {" + others + "last: {bucket: {versioning: " + versioning + "}, deletionPolicy: Delete, dependsOn: [" + needs + "]}}"
		}
		w.apply(spec("false"))
		w.put("shop", spec("true"))
		return w.callsToReconcile()
	}
	const chain = "a: {random: {}}, b: {volume: {size: 1Gi}, dependsOn: [infra.a]}, c: {queue: {}, dependsOn: [infra.b]},"
	NewWithT(t).Expect(calls("", "")).To(BeNumerically("<=", 5))
	NewWithT(t).Expect(calls(chain, "infra.c")).To(Equal(calls("", "")))
	NewWithT(t).Expect(calls(chain, "infra.b")).To(Equal(calls("", "")))
}

// What a node asks behind a gate that stays closed is dropped again, which takes a call.
func TestAHeldDependantLeavesACallToSpare(t *testing.T) {
	for _, policy := range []string{"", deletes, ", approval: Manual"} {
		w := newWorld(t)
		w.AddPeer("peer", "AllowList")
		w.put("shop", hello("web:1", plain+policy))
		w.Expect(w.Settle("shop", true)).NotTo(BeEmpty())
		w.put("shop", hello("web:2", versioned+policy))
		for range 6 {
			w.Expect(w.callsToReconcile()).To(BeNumerically("<=", 5))
			w.Tick(nil)
		}
	}
}
