package composer_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func mounting(params string) string {
	return "app: {image: x, volumes: {data: {mountPath: /data, infra: data}}}, infra: {data: {volume: {" + params + "}}}"
}

func (w *world) setClass(field string, value any) {
	w.Put(simulate.With(w.Get("StorageClass", simulate.DefaultClass), value, field))
}

func TestAVolumeThatWaitsForItsPodOpensTheGate(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply("infra: {data: {volume: {size: 1Gi}}}").Node("infra.data")).To(And(haveReason(claim.Ready, "Unbound"), say("once a pod mounts it")))

	w.put("shop", mounting("size: 1Gi"))
	w.runWithout("Deployment")
	w.setStatus(w.object("infra.data"), map[string]any{"phase": "Pending"})
	w.Now = w.Now.Add(time.Minute)
	w.reconcile()
	w.Expect(w.Status("shop")).To(And(beIn(claim.Progressing), say("is not bound")))

	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.node("infra.data")).To(haveReason(claim.Ready, ""))
}

func TestAnyOtherUnboundVolumeHoldsItsPods(t *testing.T) {
	for params, want := range map[string]string{"size: 1Gi": "to be bound", "size: 1Gi, storageClass: fsat": `there is no StorageClass "fsat"`} {
		w := newWorld(t)
		w.setClass("volumeBindingMode", "Immediate")
		w.put("shop", mounting(params))
		w.reconcile()
		w.setStatus(w.List(volume)[0], map[string]any{"phase": "Pending"})
		w.Expect(w.runWithout(volume).Node("infra.data")).To(And(haveReason(claim.Progressing, "Unbound"), say(want)))
		w.Expect(w.List("Deployment")).To(BeEmpty())
	}
}

func TestAVolumeGrowsWithoutARestart(t *testing.T) {
	w := newWorld(t)
	w.apply(mounting("size: 1Gi"))
	w.put("shop", mounting("size: 2Gi"))
	w.Expect(w.runWithout(volume).Node("infra.data")).To(haveReason(claim.Progressing, "Growing"))
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.object("infra.data").Text("status", "capacity", "storage")).To(Equal("2Gi"))
	w.Expect(w.Log).NotTo(ContainElement(Satisfy(simulate.Event.Restarts)))
}

func TestAVolumeThatCannotGrowMayAskForLess(t *testing.T) {
	w := newWorld(t)
	w.apply(mounting("size: 1Gi"))
	w.put("shop", mounting("size: 9Ti"))
	w.runWithout(volume)
	w.setStatus(w.object("infra.data"), map[string]any{
		"phase": "Bound", "capacity": map[string]any{"storage": "1Gi"}, "allocatedResourceStatuses": map[string]any{"storage": "ControllerResizeInfeasible"},
	})
	w.Expect(w.runWithout(volume)).To(And(beIn(claim.Failed), say("a smaller size above 1Gi")))
	w.Expect(w.apply(mounting("size: 9Gi"))).To(beIn(claim.Ready))
}

func TestAChangeToAVolumeIsRefused(t *testing.T) {
	const before = "size: 2Gi, storageClass: standard"
	for name, tc := range map[string]struct{ after, want string }{
		"Shrinking":       {"size: 2G, storageClass: standard", "cannot shrink"},
		"GrowingInVain":   {"size: 3Gi, storageClass: standard", "its StorageClass does not allow that"},
		"AnotherClass":    {"size: 2Gi, storageClass: fast", "cannot change the storageClassName"},
		"LeavingOutClass": {"size: 2Gi", "cannot change the storageClassName"},
		"AnotherMode":     {before + ", accessMode: ReadWriteMany", "cannot change the accessModes"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.setClass("allowVolumeExpansion", false)
			w.apply(mounting(before))
			w.Expect(w.apply(mounting(tc.after)).Node("infra.data")).To(And(haveReason(claim.Failed, "ChangeRefused"), say(tc.want), say("a new entry")))
			w.Expect(w.did(simulate.Changed, volume)).To(BeEmpty())
			w.Expect(w.apply(mounting("size: 2048Mi, storageClass: standard"))).To(beIn(claim.Ready))
		})
	}
}

func TestAnUnboundVolumeCanBeMadeAgainButCannotGrow(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {data: {volume: {size: 1Gi}}}")
	w.Expect(w.apply(mounting("size: 2Gi"))).To(say("delete the volume, which holds nothing yet"))
	w.Expect(w.Delete(volume, w.List(volume)[0].Ref().Name)).To(BeTrue())
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestAVolumeOutlivesItsClaimAndIsNotMadeAgainEmpty(t *testing.T) {
	w := newWorld(t)
	w.apply(mounting("size: 1Gi"))
	was := w.object("infra.data")
	w.tearDown()
	w.Expect(w.apply(mounting("size: 1Gi"))).To(beIn(claim.Ready))
	w.Expect(w.object("infra.data").UID()).To(Equal(was.UID()))

	w.apply("infra: {data: {volume: {size: 1Gi}}}")
	w.Expect(w.Delete(volume, was.Ref().Name)).To(BeTrue())
	w.settle()
	w.Expect(w.apply(mounting("size: 2Gi")).Node("infra.data")).To(haveReason(claim.AwaitingApproval, "DataLost"))
	w.Expect(w.List(volume)).To(BeEmpty())
	w.Expect(w.approve("infra.data")).To(beIn(claim.Ready))
}

func perPod(image, size string) string {
	return "app: {image: " + image + ", port: 80, replicas: 2, rollout: {rollback: true}, volumes: {data: {mountPath: /data, perPod: {size: " + size + "}}}}"
}

func TestAWorkloadBecomesAStatefulSetAndBackWithNoGap(t *testing.T) {
	const stateless = "app: {image: x, port: 80}"
	w := newWorld(t)
	w.apply(stateless)
	for _, step := range []struct{ spec, from, to string }{{perPod("x", "1Gi"), "Deployment", "StatefulSet"}, {stateless, "StatefulSet", "Deployment"}} {
		w.put("shop", step.spec)
		w.Expect(w.runWithout(step.to)).To(beIn(claim.Progressing))
		w.Expect(w.List(step.from)).To(HaveLen(1))
		w.Expect(w.settle()).To(beIn(claim.Ready))
		w.Expect(w.List(step.from)).To(BeEmpty())
		w.Expect(w.node("app").Object.Kind).To(Equal(step.to))
	}
	w.Expect(w.List("Service")).To(HaveLen(1))
}

func TestAStatefulSetKeepsItsVolumesAndRollsBack(t *testing.T) {
	w := newWorld(t)
	w.apply(perPod("x", "1Gi"))
	w.Expect(w.apply(perPod("x", "2Gi")).Node("app")).To(And(haveReason(claim.Failed, "ChangeRefused"), say("each PersistentVolumeClaim")))

	w.failing = []string{"app"}
	w.Expect(w.apply(perPod("bad", "1Gi")).Node("app")).To(And(haveReason(claim.Failed, "RolledBack"), say("rolled back to x")))
}

const mounts = "volumes: {data: {mountPath: /data, infra: data}}"

func sharing(mode, workers string) string {
	return "workers: {" + workers + "}, infra: {data: {volume: {size: 1Gi, accessMode: " + mode + "}}}"
}

func TestAVolumeChangesHandsOnlyOnceItsPodsHaveStopped(t *testing.T) {
	for name, tc := range map[string]struct{ mode, after string }{
		"Renamed":       {"ReadWriteOnce", "b: {image: x, " + mounts + "}"},
		"RenamedOnePod": {"ReadWriteOncePod", "b: {image: x, " + mounts + "}"},
		"Moved":         {"ReadWriteOnce", "a: {image: x}, b: {image: x, " + mounts + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(sharing(tc.mode, "a: {image: x, "+mounts+"}"))
			w.put("shop", sharing(tc.mode, tc.after))
			w.Expect(w.runWithout("Deployment").Node("workers.b")).To(And(haveReason(claim.Waiting, "StillHeld"), say("workers.a")))
			w.Expect(w.did(simulate.Created, "Deployment")).To(BeEmpty())
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.did(simulate.Created, "Deployment")).To(ConsistOf("workers.b"))
		})
	}
}

func TestAVolumeChangesHandsAfterTheLastPodHasEnded(t *testing.T) {
	w := newWorld(t)
	w.apply(sharing("ReadWriteOnce", "a: {image: x, "+mounts+"}"))
	w.put("shop", sharing("ReadWriteOnce", "a: {image: x}, b: {image: x, "+mounts+"}"))
	w.runWithout("Deployment")
	for range 5 {
		w.Tick(func(resource.Object) bool { return true })
	}
	w.Put(simulate.With(w.object("workers.a"), float64(1), "status", "terminatingReplicas"))
	status := w.runWithout("Deployment")
	w.Expect(status.Node("workers.a")).To(beIn(claim.Ready))
	w.Expect(status.Node("workers.b")).To(haveReason(claim.Waiting, "StillHeld"))
	w.Put(simulate.With(w.object("workers.a"), float64(0), "status", "terminatingReplicas"))
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestAVolumeThatCouldNeverChangeHandsIsRefused(t *testing.T) {
	const b = "b: {image: x, " + mounts + "}"
	for name, tc := range map[string]struct{ before, after string }{
		"ItsHolderWaits":  {"", "a: {image: x, dependsOn: [workers.b]}, " + b},
		"ItsHolderIsUsed": {", c: {image: x, dependsOn: [workers.a]}", "c: {image: x, dependsOn: [workers.b]}, " + b},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(sharing("ReadWriteOnce", "a: {image: x, "+mounts+"}"+tc.before))
			w.Expect(w.apply(sharing("ReadWriteOnce", tc.after)).Node("workers.b")).To(And(haveReason(claim.Failed, "ChangeRefused"), say("in a change of its own")))
			w.Expect(w.events).To(BeEmpty())
			w.Expect(w.apply(sharing("ReadWriteOnce", "c: {image: x}"))).To(beIn(claim.Ready))
			w.Expect(w.apply(sharing("ReadWriteOnce", tc.after))).To(beIn(claim.Ready))
		})
	}
}

func TestAVolumeThatIsSharedWaitsForNobody(t *testing.T) {
	const a, b = "a: {image: x, " + mounts + "}", "b: {image: x, " + mounts + "}"
	for mode, after := range map[string]string{"ReadWriteOnce": a + ", " + b, "ReadWriteMany": b} {
		w := newWorld(t)
		w.apply(sharing(mode, a))
		w.put("shop", sharing(mode, after))
		w.runWithout("Deployment")
		w.Expect(w.List("Deployment")).To(HaveLen(2))
	}
}
