package composer_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func migrating(image string) string {
	return "app: {image: '" + image + "', env: {P: $(infra.db.password)}}, jobs: {m: {when: BeforeRollout}, seed: {when: Once}}, infra: {" + database + "}"
}

func TestAMigrationRunsOnceForEachChange(t *testing.T) {
	w := newWorld(t)
	w.apply(migrating("web:1"))
	w.Expect(w.did(simulate.Created, "Job")).To(Equal([]string{"jobs.m", "jobs.seed"}))

	w.Output = func(resource.Object, string, bool) any { return "rotated" }
	w.Check(w.node("infra.db").Object.Name)
	w.LoseStatus("shop")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeTrue())
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())

	w.apply(migrating("web:2"))
	w.Expect(w.did(simulate.Created, "Job")).To(Equal([]string{"jobs.m"}))
}

func TestARemovedWorkloadStaysWhileTheReleaseIsHeld(t *testing.T) {
	w := newWorld(t)
	w.apply(migrating("web:1") + ", workers: {old: {}}")
	w.failing = []string{"jobs.m"}
	w.apply(migrating("web:2") + ", workers: {new: {}}")
	w.Expect(w.node("workers.old")).To(And(haveReason(claim.Removing, claim.ReasonStillNeeded), say("stays until app has been released")))
	w.Expect(w.Get("Deployment", "shop-old")).NotTo(BeNil())

	w.failing = nil
	w.Expect(w.apply(migrating("web:3") + ", workers: {new: {}}")).To(beIn(claim.Ready))
	w.Expect(w.Get("Deployment", "shop-old")).To(BeNil())
}

func TestARemovedWorkloadGivesWayToOneThatWantsItsName(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: 'web:1'}, workers: {canary: {}}")
	w.Expect(w.apply("app: {image: 'web:2', rollout: {canary: [{percent: 50}]}}")).To(beIn(claim.Ready))
}

func TestAWorkloadThatWantsTheNameOfOneThatItUsesSaysWhatToDo(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: 'web:1', dependsOn: [workers.canary]}, workers: {canary: {}}")
	w.Expect(w.apply("app: {image: 'web:2', rollout: {canary: [{percent: 50}]}}")).To(And(beIn(claim.Failed), say("remove workers.canary in a change of its own")))
	w.Expect(w.apply("app: {image: 'web:1'}")).To(beIn(claim.Ready))
}

func TestARollbackKeepsTheReplicasThatAnAutoscalerHasNotTaken(t *testing.T) {
	scaled := func(image string) string {
		return "app: {image: " + image + ", autoscaling: {min: 5, max: 9}, resources: {requests: {cpu: 1}}, rollout: {rollback: true, canary: [{percent: 20}]}}"
	}
	w := newWorld(t)
	w.apply("app: {image: good, replicas: 5}")
	w.apply(scaled("good"))
	w.Fails = func(o resource.Object) bool { return o.Ref().Name == "shop-canary" }
	w.Expect(w.apply(scaled("bad")).Node("app")).To(haveReason(claim.Failed, claim.ReasonRolledBack))
	w.Expect(w.object("app").Int("spec", "replicas")).To(BeEquivalentTo(5))
}

func TestStandingInForAnAutoscalerNeverUndoesItsFirstScaling(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: 'web:1', replicas: 3}")
	w.apply("app: {image: 'web:1', autoscaling: {min: 2, max: 9}, resources: {requests: {cpu: 1}}}")
	sent := w.reconcile().Response.Desired["purlin/Deployment.apps/shop"]
	w.Expect(sent.Int("spec", "replicas")).To(BeEquivalentTo(3))
	w.Expect(sent.Text("metadata", "resourceVersion")).To(And(Not(BeEmpty()), Equal(w.object("app").Text("metadata", "resourceVersion"))))
}

func TestAnAutoscaledWorkloadIsReadyOnlyAtItsMinimum(t *testing.T) {
	w := newWorld(t)
	for _, least := range []int{3, 5} {
		w.Expect(w.apply(fmt.Sprintf("app: {image: x, autoscaling: {min: %d, max: 9}, resources: {requests: {cpu: 1}}}", least))).To(beIn(claim.Ready))
		w.Expect(w.object("app").Int("status", "availableReplicas")).To(BeEquivalentTo(least))
	}
	w.Put(simulate.With(w.object("app"), 8.0, "spec", "replicas"))
	w.apply("app: {image: x, autoscaling: {min: 6, max: 9}, resources: {requests: {cpu: 1}}}")
	w.Expect(w.object("app").Int("spec", "replicas")).To(BeEquivalentTo(8), "what the autoscaler chose stays")
}

func TestAnAutoscalerGoesAsSoonAsReplicasAreSet(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: 'web:1', autoscaling: {min: 2, max: 4}, resources: {requests: {cpu: 1}}}")
	w.put("shop", "app: {image: 'web:1', replicas: 6}")
	w.reconcile()
	w.Expect(w.object("app").Int("spec", "replicas")).To(BeEquivalentTo(6))
	w.Expect(w.List("HorizontalPodAutoscaler")).To(BeEmpty())
}

func TestAFailedMigrationHoldsTheReleaseUntilItIsRetried(t *testing.T) {
	w := newWorld(t)
	w.apply(migrating("web:1"))
	w.failing = []string{"jobs.m"}
	w.Expect(w.apply(migrating("web:2"))).To(And(beIn(claim.Failed), say("app is held at web:1: jobs.m failed")))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Failed))
	w.Annotate("shop", claim.AnnotationRetry, "jobs.m=1")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Annotate("shop", claim.AnnotationRetry, "jobs.m=2")
	w.settle()
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty(), "a run that succeeded is not retried")
}

func TestAFailedCanaryRollsBack(t *testing.T) {
	spec := func(version int) string {
		return fmt.Sprintf("app: {image: 'web:%d', replicas: 4, env: {V: '%[1]d $(infra.db.host)'}, rollout: {rollback: true, canary: [{percent: 25}, {percent: 50}]}}, infra: {%s}", version, database)
	}
	for name, replicas := range map[string]int64{"AtItsSecondStep": 2, "AtTheEnd": 4} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(spec(1))
			w.Expect(w.did(simulate.Created, "Deployment")).To(HaveLen(1), "a first install has no canary")
			before := w.Objects("shop", "app")

			w.Fails = func(o resource.Object) bool {
				return o.Int("spec", "replicas") == replicas && o.List("spec", "template", "spec", "containers")[0].Text("image") == "web:2"
			}
			w.Expect(w.apply(spec(2)).Node("app")).To(And(haveReason(claim.Failed, claim.ReasonRolledBack), say("rolled back to web:1")))
			w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
			w.Expect(w.Objects("shop", "app")).To(HaveLen(len(before)))
			for i, o := range w.Objects("shop", "app") {
				w.Expect([]any{o.Ref(), o["spec"], o["data"]}).To(Equal([]any{before[i].Ref(), before[i]["spec"], before[i]["data"]}))
			}

			w.Fails = nil
			w.LoseStatus("shop")
			w.Expect(w.settle()).To(beIn(claim.Failed))
			w.Annotate("shop", claim.AnnotationRetry, "app=1")
			w.Expect(w.settle()).To(beIn(claim.Ready))
		})
	}
}

func TestAnAutoscalerIsHandedTheReplicas(t *testing.T) {
	const scaled = "app: {image: x, autoscaling: {max: 9}, resources: {requests: {cpu: 1}}}"
	w := newWorld(t)
	w.apply("app: {image: x, replicas: 5}")
	w.apply(scaled)
	w.Expect(w.object("app").Int("spec", "replicas")).To(BeEquivalentTo(5), "no pod is dropped")

	w.Put(simulate.With(w.object("app"), 7.0, "spec", "replicas"))
	w.Expect(w.reconcile().Response.Status).To(beIn(claim.Ready), "scaling up is no outage")
	w.settle()
	w.Expect(w.object("app").Int("spec", "replicas")).To(BeEquivalentTo(7))
}

func TestAWaveThatFailsStopsTheNext(t *testing.T) {
	spec := func(image string) string {
		return "offloading: {}, app: {image: " + image + ", rollout: {waves: [{name: a, placement: {strategy: Local}}, {name: b, placement: {strategy: Remote}}, {name: c, placement: {strategy: Remote}}]}}"
	}
	w := newWorld(t)
	w.AddPeer("peer", "DenyList")
	w.Expect(w.apply(spec("old"))).To(beIn(claim.Ready))
	last := w.Get("Deployment", "shop-c")
	w.Fails = func(o resource.Object) bool { return o.Ref().Name == "shop-b" }
	w.Expect(w.apply(spec("new"))).To(And(beIn(claim.Failed), say("at wave b")))
	w.Expect(w.Get("Deployment", "shop-c")).To(Equal(last))
}

func TestPromise8TerraformAndOffloadingNeverMeetUnderDenyList(t *testing.T) {
	const infra, offloading = "infra: {b: {bucket: {}}}", "offloading: {}"
	cases := map[string]struct{ first, second, refused string }{
		"TerraformFirst":  {infra, offloading, "offloading"},
		"OffloadingFirst": {offloading, infra, "infra.b"},
		"OneClaim":        {"", infra + ", " + offloading, "offloading"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.AddPeer("safe", "AllowList")
			w.AddPeer("leaky", "DenyList")
			w.put("other", tc.first)
			w.settle()
			w.Expect(w.apply(tc.second).Node(tc.refused)).To(And(haveReason(claim.Failed, "ReflectionUnsafe"), say("to leaky; set Liqo's")))
			w.AddPeer("leaky", "AllowList")
			w.Expect(w.settle()).To(beIn(claim.Ready))
		})
	}
}

func TestAnOffloadingIsGuardedLikeData(t *testing.T) {
	w := newWorld(t)
	w.AddPeer("peer", "AllowList")
	w.apply("offloading: {}")
	w.Expect(w.apply("offloading: {namespaceMappingStrategy: EnforceSameName}")).To(say("Liqo does not allow it"))
	w.Expect(w.apply("offloading: {clusterSelector: {matchLabels: {a: b}}}")).To(And(beIn(claim.AwaitingApproval), say("with its volumes, on peer")))
	w.Expect(w.apply("").Node("offloading")).To(haveReason(claim.Removing, claim.ReasonRetained))

	w.DeleteClaim("shop")
	w.settle()
	w.Expect(w.Get("NamespaceOffloading", "offloading")).NotTo(BeNil())

	w.apply("offloading: {deletionPolicy: Delete}")
	w.apply("")
	w.Expect(w.Get("NamespaceOffloading", "offloading")).To(BeNil())
}

func TestPlacementNeedsAnOffloadedNamespace(t *testing.T) {
	const placed = "app: {image: x}, placement: {strategy: LocalAndRemote}"
	w := newWorld(t)
	w.Uninstalled = []string{"NamespaceOffloading", "VirtualNode", "ForeignCluster"}
	w.Expect(w.apply(hello("x", plain))).To(beIn(claim.Ready))
	w.Expect(w.apply(placed).Node("offloading")).To(haveReason(claim.Failed, "CRDMissing"))

	w.Uninstalled = nil
	w.AddPeer("peer", "AllowList")
	w.Expect(w.settle().Node("offloading")).To(haveReason(claim.Failed, "NotOffloaded"))
	w.put("owner", "offloading: {}")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(asJSON(w.List("Usage"))).To(ContainSubstring("NamespaceOffloading"))
	w.Expect(w.apply(placed + ", offloading: {}")).To(say("already owned by the claim owner"))
}
