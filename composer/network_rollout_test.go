package composer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// calls reports whether the policies that exist let one node's pods reach a port of another's.
func (w *world) calls(from, to string, port int64) bool {
	return networkStandIn{"ns", w.List("NetworkPolicy")}.allows(podOf("shop", from), podOf("shop", to), port)
}

// calling is a claim whose app calls one of two workers, of which a listens on a port.
func calling(worker string, port int) string {
	return fmt.Sprintf("app: {image: 'a:1', env: {TO: $(workers.%s.host)}}, workers: {a: {port: %d, image: 'a:1', inherit: false}, b: {port: 70, image: 'a:1', inherit: false}}", worker, port)
}

func TestPromise10_OldPodsKeepTheirCallersAndPorts(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.Expect(w.apply(calling("a", 70))).To(beIn(claim.Ready))
	w.Expect([]bool{w.calls("app", "workers.a", 70), w.calls("app", "workers.b", 70)}).To(Equal([]bool{true, false}))

	w.put("shop", calling("b", 70))
	w.runWithout("Deployment")
	w.Expect(w.events[0].Object.Ref().Kind).To(Equal("NetworkPolicy"))
	w.Expect(w.did(simulate.Changed, "Deployment")).To(Equal([]string{"app"}))
	w.Expect([]bool{w.calls("app", "workers.a", 70), w.calls("app", "workers.b", 70)}).To(Equal([]bool{true, true}))

	// The release passes while its old pods drain.
	w.Tick(nil)
	w.Tick(nil)
	w.Put(simulate.With(w.object("app"), float64(1), "status", "terminatingReplicas"))
	w.Expect(w.runWithout("Deployment")).To(beIn(claim.Ready))
	w.Expect(w.calls("app", "workers.a", 70)).To(BeTrue())
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.calls("app", "workers.a", 70)).To(BeFalse())

	w.apply(calling("a", 70))
	w.put("shop", calling("a", 71))
	w.runWithout("Deployment")
	w.Expect([]bool{w.calls("app", "workers.a", 70), w.calls("app", "workers.a", 71)}).To(Equal([]bool{true, true}))
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect([]bool{w.calls("app", "workers.a", 70), w.calls("app", "workers.a", 71)}).To(Equal([]bool{false, true}))
	w.Expect(w.List("NetworkPolicy")).To(HaveLen(3))
	w.Expect(w.reconcile().Wrote).To(BeFalse())
}

func TestARollbackKeepsItsCallees(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.apply("rollback: true, " + calling("a", 70))
	w.Fails = func(o resource.Object) bool { return strings.Contains(asJSON(o.Get("spec")), `"value":"shop-b"`) }
	w.apply("rollback: true, " + calling("b", 70))
	w.Expect(w.node("app")).To(haveReason(claim.Failed, claim.ReasonRolledBack))
	w.Expect(w.calls("app", "workers.a", 70)).To(BeTrue())
}

func TestAMigrationReachesWhatWaitsForIt(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.Fails = func(o resource.Object) bool { return o.Ref().Kind == "Job" && !w.calls("jobs.m", "app", 80) }
	w.apply("app: {image: 'a:1', port: 80}")
	w.Expect(w.calls("jobs.m", "app", 80)).To(BeFalse())
	w.Expect(w.apply("app: {image: 'a:2', port: 80}, jobs: {m: {when: BeforeRollout, args: [$(app.address)]}}")).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Job")).To(Equal([]string{"jobs.m"}))
}

func TestTurningPoliciesOnRollsNoPodAndRunsNoJob(t *testing.T) {
	w := newWorld(t)
	w.use(openNetwork)
	spec := calling("a", 70) + ", jobs: {m: {when: BeforeRollout}}, infra: {db: {postgres: {}}}"
	w.apply(spec)
	w.use(isolatedNetwork)
	w.Expect(w.apply(spec)).To(beIn(claim.Ready))
	w.Expect(w.calls("app", "workers.b", 70)).To(BeFalse())
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
}

func TestPromise10_TheFirstPolicyWaitsForOldPods(t *testing.T) {
	w := newWorld(t)
	w.use(openNetwork)
	w.apply(calling("a", 70))
	w.use(isolatedNetwork)
	w.put("shop", calling("b", 70))
	w.Expect(w.runWithout("Deployment")).To(And(beIn(claim.Progressing), say("app is rolling out")))
	w.Expect(w.node(graph.AddOnsID)).To(say("waits for app before it isolates the pods that are running"))
	w.Expect(w.calls("app", "workers.a", 70)).To(BeTrue())
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect([]bool{w.calls("app", "workers.a", 70), w.calls("app", "workers.b", 70)}).To(Equal([]bool{false, true}))
}

func TestTurningPoliciesOffMendsWhatTheyBreak(t *testing.T) {
	const another = `environments: e: addOns: other: {#workload: _, kinds: [{apiVersion: "v1", kind: "ConfigMap"}], objects: c: manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.name}}`
	for name, rest := range map[string]string{"TheLastAddOn": "", "OneOfTwo": another} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Fails = func(o resource.Object) bool {
				return o.Label(claim.LabelNode) == "app" && !w.calls("app", "workers.b", 70)
			}
			w.use(isolatedNetwork + rest)
			w.Expect(w.apply(calling("a", 70))).To(beIn(claim.Failed))
			w.use(openNetwork + rest)
			w.Expect(w.apply(calling("a", 70))).To(beIn(claim.Ready))
			w.Expect(w.List("NetworkPolicy")).To(BeEmpty())
		})
	}
}

func TestAnEntryThatIsRemovedAndKeptStaysIsolated(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.apply("infra: {db: {postgres: {}}}")
	w.apply("infra: {}")
	w.Expect(w.node("infra.db").Reason).To(Equal(claim.ReasonRetained))
	w.Expect(networkStandIn{"ns", w.List("NetworkPolicy")}.allows(podOf("neighbour", "app"), podsMadeBy(w.List("StatefulSet")[0]), 5432)).To(BeFalse())
}

func TestPromise1_ASidecarPassesTheGates(t *testing.T) {
	const spec = "app: {image: 'a:1', port: 80, rollout: {canary: [{percent: 50}]}}, jobs: {m: {when: BeforeRollout}}"
	w := newWorld(t)
	w.use(openNetwork)
	w.apply(spec)
	w.use(openNetwork + `environments: e: addOns: logs: sidecars: shipper: image: "shipper:1"`)
	w.failing = []string{"jobs.m"}
	w.apply(spec)
	w.Expect(w.node("app")).To(beIn(claim.Held))
	w.Expect(w.restarted()).To(BeFalse())

	w.failing = nil
	w.Annotate("shop", claim.AnnotationRetry, "jobs.m=1")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Deployment")).To(Equal([]string{"app"}), "a canary comes first")
	w.Expect(w.object("app").List("spec", "template", "spec", "initContainers")).To(ConsistOf(HaveKeyWithValue("image", "shipper:1")))
}

// TestPromise10_NoHistoryCutsACall edits who calls whom, and turns the add-on on and off, while controllers lag and
// Crossplane is cut short. Each version of a pod that may be running must reach each version of what it names.
func TestPromise10_NoHistoryCutsACall(t *testing.T) {
	catalogs := [2]*world{newWorld(t), newWorld(t)}
	catalogs[0].use(isolatedNetwork)
	catalogs[1].use(openNetwork)
	keys := []string{"a", "b", "c"}
	for seed := range uint64(25) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
		edit := func(on bool) {
			var workers []string
			for _, key := range keys {
				workers = append(workers, fmt.Sprintf("%s: {image: 'a:1', port: %d, env: {TO: $(workers.%s.host)}}", key, 70+random.IntN(2), keys[random.IntN(len(keys))]))
			}
			w.catalog = map[bool]*world{true: catalogs[0], false: catalogs[1]}[on].catalog
			w.put("shop", "workers: {"+strings.Join(workers, ", ")+"}")
		}
		edit(seed%2 == 0)
		running := map[string][]resource.Object{}
		for step := range 120 {
			switch n := random.IntN(20); {
			case n == 0:
				edit(true)
			case n < 10:
				w.Now = w.Now.Add(5e9)
				w.Tick(func(resource.Object) bool { return random.IntN(2) == 0 })
			default:
				faults := simulate.Faults{}
				if n == 10 {
					faults.Cut = func(keys []string) []string { return keys[:random.IntN(len(keys)+1)] }
				}
				_, err := w.Reconcile("shop", faults)
				w.Expect(err).NotTo(HaveOccurred())
			}
			w.expectNoCallCut(running, fmt.Sprintf("seed %d, step %d", seed, step))
		}
		edit(true)
		w.Expect(w.settle()).To(beIn(claim.Ready), "seed %d", seed)
		w.Expect(w.List("NetworkPolicy")).To(HaveLen(len(keys)), "seed %d", seed)
	}
}

// expectNoCallCut notes the versions of each Deployment that have been applied since it was last complete, and checks their calls.
func (w *world) expectNoCallCut(running map[string][]resource.Object, when string) {
	for _, o := range w.List("Deployment") {
		name := o.Ref().Name
		if o.Int("status", "observedGeneration") == o.Generation() && o.Int("status", "availableReplicas") > 0 {
			running[name] = nil
		}
		if !slices.ContainsFunc(running[name], func(known resource.Object) bool { return known.Generation() == o.Generation() }) {
			running[name] = append(running[name], o)
		}
	}
	network := networkStandIn{"ns", w.List("NetworkPolicy")}
	for name, versions := range running {
		for _, caller := range versions {
			host := edition.PodTemplate(caller).List("spec", "containers")[0].List("env")[0].Text("value")
			for _, callee := range running[host] {
				w.Expect(network.allows(podsMadeBy(caller), podsMadeBy(callee), podsMadeBy(callee).ports["http"])).To(BeTrue(), "%s: %s cannot reach %s", when, name, host)
			}
		}
	}
}
