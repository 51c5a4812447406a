package composer_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+",", i)
	}
	return b.String()
}

func (w *world) expanded(name, spec, environment string) (claim.Claim, *graph.Graph, error) {
	c := claim.Claim{Name: name, Namespace: w.Namespace}
	w.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &c.Spec)).To(Succeed())
	g, err := expand.Claim(w.catalog, c, environment)
	return c, g, err
}

// responseBytes returns about the size that a response has on the wire.
func responseBytes(w *world, r simulate.Reconciliation) int {
	all := map[string]any{"status": r.Response.Status.Object()}
	for key, o := range r.Response.Desired {
		all[key] = map[string]any{"resource": map[string]any(o)}
	}
	for key, q := range r.Response.Queries {
		all["?"+key] = q.APIVersion + q.Kind + q.Namespace + q.Name
	}
	message, err := structpb.NewStruct(all)
	w.Expect(err).NotTo(HaveOccurred())
	return proto.Size(message)
}

// rollOut runs a claim until it is Ready, and returns the most objects and bytes that a response had.
func (w *world) rollOut(name string) (objects, bytes int) {
	for moved := true; moved; {
		r := w.reconcileClaim(name)
		objects, bytes = max(objects, len(r.Response.Desired)), max(bytes, responseBytes(w, r))
		moved = w.Tick(nil) || r.Wrote
	}
	w.Expect(w.Status(name).Phase).To(Equal(claim.Ready), w.Status(name).Message)
	return objects, bytes
}

func TestTheCountOfObjectsIsWhatIsSent(t *testing.T) {
	const uses = "env: {A: $(infra.a.name), B: $(infra.b.name)}"
	const buckets = "infra: {a: {bucket: {}}, b: {bucket: {}}}"
	for name, tc := range map[string]struct {
		spec, environment string
		want              int
	}{
		"ABucket":          {spec: "infra: {a: {bucket: {}}}", want: 3},
		"ABucketToDelete":  {spec: "infra: {a: {bucket: {}, deletionPolicy: Delete}}", want: 5},
		"AnApp":            {spec: "app: {image: x, port: 80, " + uses + "}, " + buckets, want: 11},
		"ThroughAJob":      {spec: "app: {image: x}, workers: {w: {}}, jobs: {m: {when: BeforeRollout, " + uses + "}}, " + buckets, want: 17},
		"Access":           {spec: "app: {image: x, access: {a: read}}, " + buckets},
		"SecretInputs":     {spec: "infra: {" + database + ", m: {module: {source: modules, path: m, variables: {}}, inputs: {p: $(infra.db.password)}}}"},
		"ARetainedVolume":  {spec: "app: {image: x, volumes: {v: {mountPath: /v, infra: v}}}, infra: {a: {bucket: {}}, v: {volume: {size: 1Gi}, dependsOn: [infra.a]}}"},
		"AnExport":         {spec: "infra: {a: {bucket: {}, shareWith: [other/shop], export: {outputs: [name]}}}"},
		"InTheCluster":     {spec: "app: {image: x, " + uses + "}, " + buckets, environment: "local"},
		"ExportsInCluster": {spec: "infra: {a: {bucket: {}, deletionPolicy: Delete, shareWith: [other/shop], export: {outputs: [name]}}}", environment: "local"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c, g, err := w.expanded("shop", tc.spec, tc.environment)
			w.Expect(err).NotTo(HaveOccurred())
			w.Apply(c, g, nil)
			sent, _ := w.rollOut("shop")
			w.Expect(expand.Objects(g)).To(Equal(sent))
			if tc.want > 0 { // The manual gives these.
				w.Expect(sent).To(Equal(tc.want))
			}
		})
	}
}

func TestACanaryIsCountedWithItsUsages(t *testing.T) {
	const spec = "app: {image: %s, port: 80, replicas: 4, env: {A: $(infra.a.name)}, rollout: {canary: [{percent: 25}]}}, infra: {a: {bucket: {}}}"
	w := newWorld(t)
	w.apply(fmt.Sprintf(spec, "old"))
	c, g, err := w.expanded("shop", fmt.Sprintf(spec, "new"), "")
	w.Apply(c, g, err)
	sent, _ := w.rollOut("shop")
	w.Expect(expand.Objects(g)).To(Equal(sent))
}

// behindAJob has few edges, and a Usage from each worker to each bucket.
func behindAJob(workers, buckets int) string {
	return fmt.Sprintf("workers: {%s}, jobs: {m: {image: x, when: BeforeRollout, dependsOn: [%s]}}, infra: {%s}",
		numbered(workers, "w%d: {image: x}"), numbered(buckets, "infra.b%d"), numbered(buckets, "b%d: {bucket: {}}"))
}

func TestFewEdgesThatMakeTooManyUsagesAreRefused(t *testing.T) {
	w := newWorld(t)
	_, _, err := w.expanded("shop", behindAJob(80, 80), "")
	w.Expect(err).To(MatchError(HavePrefix("spec: makes 6802 objects, and the limit is %d; 6560 of them are Usages", claim.MaxObjects)))
}

func TestARunningClaimPastTheLimitIsHeldAndCanShrink(t *testing.T) {
	const workers, buckets = 46, 46
	w := newWorld(t)
	// No limit stopped an earlier release from giving the job these edges.
	c, g, err := w.expanded("shop", strings.Replace(behindAJob(workers, buckets), numbered(buckets, "infra.b%d"), "", 1), "")
	w.Expect(err).NotTo(HaveOccurred())
	for _, n := range g.Nodes {
		if n.Kind == graph.Terraform {
			g.Node("jobs.m").Needs = append(g.Node("jobs.m").Needs, n.ID)
		}
	}
	g.Nodes, err = graph.Order(g.Nodes)
	w.Apply(c, g, err)
	running, _ := w.rollOut("shop")
	w.Expect(running).To(BeNumerically(">", claim.MaxObjects))

	w.Expect(w.apply(behindAJob(workers, buckets))).To(And(beIn(claim.Invalid), say("nothing is changed: spec: makes")))
	w.Expect(w.reconcile().Response.Desired).To(HaveLen(running))
	for _, e := range w.events {
		w.Expect(e.Object.Ref().Kind).To(Equal(claim.Kind))
	}

	w.Expect(w.apply(behindAJob(2, buckets))).To(beIn(claim.Ready))
	w.Expect(w.List("Deployment")).To(HaveLen(2))
	w.Expect(w.List("Usage")).To(HaveLen(4 * buckets))
}

// Names are as long as they may be in the tests below, which makes each object as large as it can be.
var longName, longKey = strings.Repeat("n", 63), strings.Repeat("k", 36)

func TestManyBucketsWithLongNamesFitInAResponse(t *testing.T) {
	const buckets = 280
	w := newWorld(t)
	for _, versioning := range []bool{false, true} {
		w.Apply(w.expanded(longName, fmt.Sprintf("app: {image: x, env: {%s}}, infra: {%s}", numbered(buckets, "B%d: $(infra."+longKey+"%[1]d.name)"),
			numbered(buckets, longKey+"%d"+fmt.Sprintf(": {bucket: {versioning: %t}, deletionPolicy: Delete}", versioning))), ""))
		_, bytes := w.rollOut(longName)
		w.Expect(bytes).To(BeNumerically("<", 4<<20))
	}
}

// largeWorkers has large objects and many Usages, each within its own limit. Its job needs one of two sets of buckets.
func largeWorkers(workers, names int, set string) string {
	const buckets = 30
	return fmt.Sprintf("workers: {%s}, jobs: {m: {image: %s, when: BeforeRollout, dependsOn: [%s]}}, infra: {%s %s}",
		numbered(workers, longKey+"%d: {image: x, args: ["+strings.Repeat("$(claim.name)", names)+"]}"), set, numbered(buckets, "infra."+longKey+set+"%d"),
		numbered(buckets, longKey+"a%d: {bucket: {}}"), numbered(buckets, longKey+"b%d: {bucket: {}}"))
}

func TestAClaimThatNoResponseCouldCarryIsRefused(t *testing.T) {
	w := newWorld(t)
	_, _, err := w.expanded(longName, largeWorkers(56, 220, "a"), "")
	w.Expect(err).To(MatchError(ContainSubstring("KiB to send to Crossplane during a release, and the limit is 3968 KiB")))
}

func TestAReleaseWaitsWhereItsUsagesHaveNoRoom(t *testing.T) {
	w := newWorld(t)
	w.Apply(w.expanded(longName, largeWorkers(42, 290, "a"), ""))
	w.rollOut(longName)
	w.Apply(w.expanded(longName, largeWorkers(42, 290, "b"), ""))
	w.Expect(responseBytes(w, w.reconcileClaim(longName))).To(BeNumerically("<", 4<<20))
	w.Expect(w.Status(longName).Node("jobs.m")).To(haveReason(claim.Held, "TooLarge"))
}

func TestOutputsLeaveRoomInEtcdForALargeSpec(t *testing.T) {
	w := newWorld(t)
	w.Output = func(_ resource.Object, name string, _ bool) any {
		if name == "arn" {
			return strings.Repeat("x", 480<<10)
		}
		return "small"
	}
	w.Expect(len(w.apply(withFile(1, 1, "")).Outputs["b"]["arn"])).To(BeNumerically(">", 480<<10))
	w.Expect(len(w.apply(withFile(2, 500, "")).Outputs["b"]["arn"])).To(BeNumerically("<", 100))
}
