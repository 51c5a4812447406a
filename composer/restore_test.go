package composer_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const twoLevels = "infra: {net: {network: {cidr: 10.0.0.0/16}}, db: {postgres: {}, inputs: {subnetIds: $(infra.net.subnetIds)}}}"

func missState(id string) OmegaMatcher {
	return And(haveReason(claim.AwaitingApproval, "StateMissing"), say("restore the Secret tfstate-default-shop-"), say("run purlin approve shop "+id))
}

func TestAClaimThatIsRestoredFirstWaitsForItsState(t *testing.T) {
	mishaps := map[string]func(*world){
		"None": func(*world) {},
		"FirstReconcileFails": func(w *world) {
			w.Expect(w.Reconcile("shop", simulate.Faults{Cut: func([]string) []string { return nil }})).Error().NotTo(HaveOccurred())
		},
		"StatusIsLost":  func(w *world) { w.settle(); w.LoseStatus("shop") },
		"InvalidAtOnce": func(w *world) { w.apply("app: {imaeg: x}, " + twoLevels); w.put("shop", twoLevels) },
		"RestoredTwice": func(w *world) { w.settle(); w.RestoreClaimsAlone() },
	}
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(twoLevels)
			rest := w.RestoreClaimsAlone()
			mishap(w)
			w.Expect(w.settle().Node("infra.net")).To(missState("infra.net"))
			w.Expect(w.List("Terraform")).To(BeEmpty())

			for _, state := range slices.DeleteFunc(rest, func(o resource.Object) bool { return o.Label("tfstate") == "" }) {
				w.Put(state)
			}
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
			w.Expect(w.List("ConfigMap")).To(BeEmpty())
		})
	}
}

func TestAnApprovalGivesUpOneMissingState(t *testing.T) {
	w := newWorld(t)
	w.apply(twoLevels)
	w.RestoreClaimsAlone()
	w.settle()
	w.Expect(w.approve("infra.net").Node("infra.db")).To(missState("infra.db"))
	w.Expect(w.approve("infra.db")).To(beIn(claim.Ready))

	w.RestoreClaimsAlone()
	w.settle()
	w.Expect(w.approve("infra.net").Node("infra.db")).To(missState("infra.db"), "its token was for the loss before")

	w.Expect(w.apply("infra: {net: {network: {cidr: 10.0.0.0/16}}}")).To(beIn(claim.Ready))
	w.Expect(w.List("ConfigMap")).To(BeEmpty())
}

func TestAnEntryThatLosesItsObjectAndStateWaits(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {b: {" + plain + "}}")
	o := w.object("infra.b")
	w.Delete("Secret", "tfstate-default-"+o.Text("spec", "backendConfig", "secretSuffix"))
	w.Delete("Terraform", o.Ref().Name)
	for w.Tick(nil) {
		continue
	}
	w.Expect(w.settle().Node("infra.b")).To(missState("infra.b"))
}

func TestANewClaimWhoseFirstReconcileFailsMissesNoState(t *testing.T) {
	w := newWorld(t)
	w.put("shop", twoLevels)
	w.Expect(w.Reconcile("shop", simulate.Faults{Cut: func([]string) []string { return nil }})).Error().NotTo(HaveOccurred())
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestAPlanFromAnEmptiedStateWaits(t *testing.T) {
	const elsewhere = `environments: e: {namespaces: ["*"], backend: "s3", backends: s3: hcl: "{state}"}`
	cases := map[string]struct {
		catalog string
		restore func(*world)
	}{
		"WithItsObject":    {`environments: std.environments`, func(w *world) { w.Restore() }},
		"InAnotherBackend": {elsewhere, func(w *world) { w.RestoreClaimsAlone() }},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(tc.catalog)
			w.apply("infra: {b: {" + plain + "}}")
			w.LoseState(w.object("infra.b").Ref().Name)
			tc.restore(w)
			w.Expect(w.settle()).To(And(beIn(claim.AwaitingApproval), say("creates everything again")))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
			w.Expect(w.approve("infra.b")).To(beIn(claim.Ready))
		})
	}
}

// Crossplane never deletes what it does not control, and a Usage that stays blocks the teardown for good.
func TestARestoredUsageGoesWhenItsUserWasNotRestored(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: x, env: {H: $(infra.db.host)}}, jobs: {migrate: {when: BeforeRollout}}, infra: {" + database + "}")
	byAJob := ContainElement(Satisfy(func(u resource.Object) bool { return u.Text("spec", "by", "kind") == "Job" }))
	w.Expect(w.List("Usage")).To(byAJob)

	job := w.List("Job")[0]
	w.Restore()
	w.Expect(w.Delete("Job", job.Ref().Name)).To(BeTrue())
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.List("Job")).To(BeEmpty())
	w.Expect(w.List("Usage")).NotTo(byAJob)
}
