package composer_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const assets = "infra.assets"

func always(_, _ simulate.Module) bool { return true }

func atRest() OmegaMatcher {
	return And(HaveKeyWithValue("disableDriftDetection", true), Not(HaveKey("approvePlan")), Not(HaveKey("webhooks")))
}

// tickUntilIdle lets the controllers finish, and calls no composer.
func (w *world) tickUntilIdle() {
	for w.Tick(nil) {
	}
}

// plan sends a claim, and stops once its plan is pending.
func (w *world) plan(spec string) {
	w.put("shop", spec)
	w.reconcile()
	w.tickUntilIdle()
}

// arm goes on until that plan is approved, and not yet applied.
func (w *world) arm(spec string) {
	w.plan(spec)
	w.reconcile()
	w.Expect(w.object(assets).Text("spec", "approvePlan")).To(Equal("auto"))
}

// losses are the ways to a plan that would lose the bucket's data.
var losses = map[string]struct {
	cause func(w *world, terraform string)
	says  string
}{
	"Edit": {func(w *world, _ string) {
		w.Replaces = always
		w.put("shop", hello("web:1", versioned))
	}, "replaces simulated_resource.this (forced by name)"},
	"NewModule":     {func(w *world, _ string) { w.Replaces, w.Source = always, "v2" }, "replaces simulated_resource.this (forced by name)"},
	"Drift":         {func(w *world, name string) { w.DriftToReplace(name); w.Check(name) }, "replaces simulated_resource.this (forced by name)"},
	"DeletedByHand": {func(w *world, name string) { w.LoseResource(name); w.Check(name) }, "creates the lost simulated_resource.this again, empty"},
}

func TestPromise5APlanThatLosesDataWaits(t *testing.T) {
	for name, tc := range losses {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(hello("web:1", plain))
			tc.cause(w, w.node(assets).Object.Name)
			w.Expect(w.settle().Node(assets)).To(And(haveReason(claim.AwaitingApproval, claim.ReasonPlanPending), say(tc.says)))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())

			shown := w.Get("Secret", tfplan.SecretName(w.object(assets))).UID()
			w.Expect(w.approve(assets)).To(beIn(claim.Ready))
			w.Expect(w.events).To(ContainElement(And(HaveField("Action", simulate.Applied), HaveField("Plan", shown))))
			w.Expect(w.object(assets).Map("spec")).To(atRest())
		})
	}
}

func TestHarmlessPlansApplyUnasked(t *testing.T) {
	module := func(stateless string) string {
		return "infra: {assets: {module: {source: modules, path: m, stateless: [" + stateless + "]}}}"
	}
	w := newWorld(t)
	w.apply(module("simulated_resource"))
	name := w.node(assets).Object.Name
	for _, drift := range []func(string){w.Drift, w.DriftToReplace, w.LoseResource} {
		drift(name)
		w.Check(name)
		w.Expect(w.settle()).To(beIn(claim.Ready))
		w.Expect(w.did(simulate.Applied, "Terraform")).To(ConsistOf(assets))
		w.Expect(w.object(assets).Map("spec")).To(atRest())
	}
	w.DriftToReplace(name)
	w.Check(name)
	w.Expect(w.apply(module("another_resource"))).To(beIn(claim.AwaitingApproval))
}

func TestDependantsDoNotWaitForTheEmptyPlan(t *testing.T) {
	w := newWorld(t)
	w.arm(hello("web:1", plain))
	w.tickUntilIdle()
	w.Expect(w.reconcile().Response.Desired).To(HaveKey("purlin/Deployment.apps/shop"))
	w.Expect(w.object(assets).Map("spec")).To(atRest())
}

func TestAStoredPlanIsReadWholeOrWaits(t *testing.T) {
	split := func(parts int) func(*world, resource.Object) {
		return func(w *world, secret resource.Object) {
			zipped, _ := secret.SecretValue("tfplan")
			for i := range parts {
				data := base64.StdEncoding.EncodeToString([]byte(zipped[i*len(zipped)/parts : (i+1)*len(zipped)/parts]))
				w.Put(simulate.With(simulate.With(secret, data, "data", "tfplan"), fmt.Sprint(secret.Ref().Name, "-", i), "metadata", "name"))
			}
		}
	}
	cases := map[string]struct {
		store func(*world, resource.Object)
		want  OmegaMatcher
	}{
		"Split":    {split(8), beIn(claim.Ready)},
		"TooLarge": {split(9), And(beIn(claim.AwaitingApproval), say("cannot be read (it has more than 8 parts)"))},
		"Missing":  {split(0), And(beIn(claim.AwaitingApproval), say("cannot be read (there is no Secret"))},
		"Damaged": {
			func(w *world, secret resource.Object) { w.Put(simulate.With(secret, "AAAA", "data", "tfplan")) },
			And(beIn(claim.AwaitingApproval), say("cannot be read (its Secret is damaged")),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.plan(hello("web:1", plain))
			secret := w.Get("Secret", tfplan.SecretName(w.object(assets)))
			w.Delete("Secret", secret.Ref().Name)
			tc.store(w, secret)
			w.Expect(w.settle()).To(tc.want)
		})
	}
}

// Crossplane watches Secrets apart from Terraform objects, so it can show a new status beside the plan before.
func TestPromise5AnEarlierPlanIsNotTakenForThePendingOne(t *testing.T) {
	stored := func(w *world) resource.Object { return w.Get("Secret", tfplan.SecretName(w.object(assets))) }
	for name, earlier := range map[string]func(*world) resource.Object{
		"Empty": stored,
		"Harmless": func(w *world) resource.Object {
			w.plan(hello("web:1", versioned))
			harmless := stored(w)
			w.settle()
			w.Now = w.Now.Add(time.Minute)
			return harmless
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(hello("web:1", plain))
			cached, terraform := earlier(w), w.node(assets).Object.Name
			w.DriftToReplace(terraform)
			w.Check(terraform)
			w.tickUntilIdle()
			w.Put(cached)
			w.Expect(w.settle().Node(assets)).To(And(beIn(claim.AwaitingApproval), say("the stored plan is not the pending one")))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
		})
	}
}

// The bucket's own protection would fail the destroy for ever, and only an apply lifts it.
func TestPromise6DeleteComesIntoForceOnceItsEditIsApplied(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.plan(hello("web:1", plain+deletes))
	w.Expect(w.object(assets).Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.object(assets).Get("spec", "destroyResourcesOnDeletion")).To(BeTrue())
}

func TestPromise8AFailedApplyShowsNothingThatItsPlanMarks(t *testing.T) {
	w := newWorld(t)
	w.arm(hello("web:1", plain))
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	fmt.Fprint(z, `{"format_version": "1.2", "output_changes": {"x": {"actions": ["create"], "after": "simulated failure", "after_sensitive": true}}}`)
	w.Expect(z.Close()).To(Succeed())
	w.Put(simulate.With(w.Get("Secret", tfplan.SecretName(w.object(assets))), base64.StdEncoding.EncodeToString(zipped.Bytes()), "data", "tfplan"))
	w.failing = []string{assets}
	w.tickUntilIdle()
	w.reconcile()
	w.Expect(w.node(assets)).To(And(haveReason(claim.Failed, "ApplyFailed"), Not(say("simulated failure"))))
}

func TestPromise7ATokenIsForOnePlansContent(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain+", approval: Manual"))
	token := w.node(assets).Approval
	w.Put(simulate.With(w.Get("Secret", tfplan.SecretName(w.object(assets))), "AAAA", "data", "tfplan"))
	w.Annotate("shop", claim.AnnotationApprove, token)
	w.Expect(w.settle()).To(beIn(claim.AwaitingApproval))
	w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
}

func TestPromise7AStalePlanAppliesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.apply(hello("web:1", versioned+", approval: Manual"))
	w.WriteState(w.node(assets).Object.Name)
	w.Expect(w.approve(assets)).To(And(beIn(claim.AwaitingApproval), say("had gone stale, so nothing was applied")))
	w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
	w.Annotate("shop", claim.AnnotationRetry, assets+"=1")
	w.Expect(w.settle()).To(And(beIn(claim.AwaitingApproval), Not(say("stale"))), "that is old news")
	w.Expect(w.approve(assets)).To(beIn(claim.Ready))
}

func TestPromise7DriftAfterAnApprovalGetsAPlanOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.arm(hello("web:1", versioned))
	name := w.node(assets).Object.Name
	w.DriftToReplace(name)
	w.tickUntilIdle()
	w.Check(name) // It blows the fuse.
	w.tickUntilIdle()
	w.Expect(w.settle()).To(beIn(claim.AwaitingApproval))
	w.Expect(w.Log).NotTo(ContainElement(HaveField("LostData", true)))
}

func TestAnApprovalReachesNoLaterPlan(t *testing.T) {
	w := newWorld(t)
	w.use(`environments: e: {namespaces: ["*"], values: region: "r", sources: "purlin-modules": kind: "Bucket"}`) // It cannot be pinned.
	w.apply(hello("web:1", plain))
	w.plan(hello("web:1", versioned))
	w.reconcileRequest() // The cache has the harmless plan.
	w.Source = "v2"
	w.Tick(nil)
	r, err := w.Reconcile("shop", simulate.Faults{Stale: func(resource.Object) bool { return true }})
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(r.Complete).To(BeFalse())
	w.Expect(w.object(assets).Map("spec")).To(atRest())
}

// A run that read the object just before the approval arrived has no fuse.
func TestAnySignOfPlanningWithdrawsAnApproval(t *testing.T) {
	planning := []any{map[string]any{"type": "Ready", "status": "Unknown", "reason": "Progressing", "message": "Terraform Planning"}}
	for field, value := range map[string]any{"plan": nil, "lastPlannedRevision": "v2", "lastPlanAt": "2030-01-01T00:00:00Z", "conditions": planning} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t)
			w.arm(hello("web:1", plain))
			w.Put(simulate.With(w.object(assets), value, "status", field))
			w.reconcile()
			w.Expect(w.object(assets).Map("spec")).To(atRest())
		})
	}
}

func TestAnEditTowardsSafetyReachesAHeldNode(t *testing.T) {
	spec := func(queue, bucket string) string {
		return "infra: {q: {queue: {" + queue + "}}, assets: {dependsOn: [infra.q], " + bucket + "}}"
	}
	for _, edit := range []string{"approval: Manual", "mode: Observe", "suspend: true"} {
		t.Run(edit, func(t *testing.T) {
			w := newWorld(t)
			w.apply(spec("", plain))
			w.arm(spec("", versioned))
			w.failing = []string{"infra.q"}
			w.Expect(w.apply(spec("maxReceiveCount: 9", versioned+", "+edit)).Node(assets)).To(beIn(claim.Held))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
			w.Expect(w.object(assets).Map("spec")).To(atRest())
		})
	}
}

func TestAppliesAreSpaced(t *testing.T) {
	generationAfter := func(w *world, d time.Duration) int64 {
		w.Now = w.Now.Add(d)
		w.settle()
		return w.object(assets).Generation()
	}
	t.Run("AfterAFailure", func(t *testing.T) {
		w := newWorld(t)
		w.failing = []string{assets}
		w.Expect(w.apply(hello("web:1", plain)).Node(assets)).To(And(haveReason(claim.Failed, "ApplyFailed"), say("simulated failure")))
		first := w.object(assets).Generation()
		w.Expect(generationAfter(w, 29*time.Second)).To(Equal(first))
		w.Expect(generationAfter(w, time.Second)).To(Equal(first + 2))
	})
	t.Run("IfNoPlanIsEmpty", func(t *testing.T) {
		w := newWorld(t)
		w.Restless = true
		w.Expect(w.apply(hello("web:1", plain))).To(beIn(claim.Ready))
		first := w.object(assets).Generation()
		w.Expect(generationAfter(w, 9*time.Minute)).To(Equal(first))
		w.Expect(generationAfter(w, time.Minute)).To(Equal(first + 2))
	})
}

func TestTheFirstReleasesObjectsMoveToTheGate(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	old := w.object(assets)
	w.Put(simulate.With(simulate.With(old, "auto", "spec", "approvePlan"), nil, "spec", "disableDriftDetection"))
	w.Restore() // So that Crossplane applies afresh.
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.object(assets).Map("spec")).To(atRest())
	w.Expect(w.events).To(HaveEach(HaveField("Action", simulate.Changed)))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestPromise8WhatTheModuleMarksIsSensitive(t *testing.T) {
	const module = "infra: {assets: {module: {source: modules, path: m, outputs: {key: {}, host: {}}}}}"
	w := newWorld(t)
	w.SensitiveOutputs = []string{"key"}
	w.put("shop", module)
	steps, err := w.Settle("shop", false)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(steps).To(HaveEach(HaveField("Status.Outputs", Not(ContainElement(HaveKey("key"))))))
	w.Expect(w.Status("shop").Outputs["assets"]).To(HaveKey("host"))
	w.Expect(w.reconcile().Response.Queries).NotTo(ContainElement(HaveField("Name", HavePrefix("tfplan-"))), "a settled claim reads no plan")

	w.Expect(w.apply(module + ", app: {image: x, args: [$(infra.assets.key)]}").Node("app")).To(And(haveReason(claim.Failed, "SensitiveOutput"), say("its module marks it")))
	w.Expect(w.apply(module + ", app: {image: x, env: {K: $(infra.assets.key)}}")).To(beIn(claim.Ready))
	w.Expect(w.env("K")).NotTo(BeEmpty())
}

func TestRemovalWaitsForARun(t *testing.T) {
	w := newWorld(t)
	w.arm("infra: {assets: {" + plain + deletes + "}}")
	w.Tick(nil)
	w.put("shop", "")
	w.Expect(w.runWithout("Terraform").Node(assets)).To(haveReason(claim.Removing, claim.ReasonRunActive))
	w.Expect(w.did(simulate.Deleted, "Terraform")).To(BeEmpty())
	w.Expect(w.settle().Nodes).To(BeEmpty())
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf(assets))
}

func TestPromise6AClaimThatIsDeletedDuringAnApplyTearsDown(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {assets: {" + plain + deletes + "}}")
	w.arm("infra: {assets: {" + versioned + deletes + "}}")
	w.DeleteClaim("shop")
	w.tickUntilIdle()
	w.Expect(w.Log).To(ContainElement(HaveField("Action", simulate.Destroyed)))
	w.Expect(w.Objects("shop", assets)).To(BeEmpty())
}

func TestTheFuseOfAnEntryWithDeleteComesAndGoes(t *testing.T) {
	spec := func(n string) string {
		return "infra: {assets: {module: {source: modules, path: m, targets: [a.b], variables: {v: " + n + "}}" + deletes + "}}"
	}
	w := newWorld(t)
	w.apply(spec("1"))
	w.arm(spec("2"))
	w.Expect(w.object(assets).Get("spec", "targets")).To(ConsistOf("a.b", "terraform_data.purlin_fuse"))
	w.tickUntilIdle()
	w.LoseResource(w.node(assets).Object.Name)
	w.Check(w.node(assets).Object.Name) // It blows the fuse.
	w.tickUntilIdle()
	w.reconcile()
	w.Expect(w.node(assets)).To(beIn(claim.Progressing))
	w.Expect(w.settle()).To(beIn(claim.AwaitingApproval))
	w.Expect(w.approve(assets)).To(beIn(claim.Ready))
	w.Expect(w.object(assets).Map("spec")).To(And(atRest(), Not(HaveKey("fileMappings")), HaveKeyWithValue("targets", ConsistOf("a.b"))))
	w.Expect(w.Objects("shop", assets)).To(ConsistOf(w.object(assets), w.pin(assets)))
}

func TestARetryRecoversFromALostRunner(t *testing.T) {
	w := newWorld(t)
	w.arm(hello("web:1", plain))
	w.Tick(nil)
	w.Now = w.Now.Add(3 * time.Hour)
	w.reconcile()
	w.Expect(w.node(assets)).To(And(haveReason(claim.Failed, "DeadlineExceeded"), say("-tf-runner is gone, run purlin retry")))

	generation := float64(w.object(assets).Generation())
	w.setStatus(w.object(assets), map[string]any{"lock": map[string]any{"pending": "abc"}, "conditions": []any{
		map[string]any{"type": "Ready", "status": "False", "reason": "TFExecApplyFailed", "observedGeneration": generation},
		map[string]any{"type": "StateLocked", "status": "True"},
	}})
	w.reconcile()
	w.Expect(w.node(assets)).To(And(haveReason(claim.Failed, claim.ReasonStateLocked), say("run purlin retry shop infra.assets")))

	w.Annotate("shop", claim.AnnotationRetry, assets+"=1")
	w.reconcile()
	w.Expect(w.object(assets).Map("spec")).NotTo(HaveKey("tfstate"))
	w.Annotate("shop", claim.AnnotationRetry, assets+"=2/abc")
	w.reconcile()
	w.Expect(w.object(assets).Get("spec", "tfstate")).To(Equal(map[string]any{"forceUnlock": "yes", "lockIdentifier": "abc"}))
}
