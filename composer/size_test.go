package composer_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func withFile(version, kib int, more string) string {
	return fmt.Sprintf("app: {image: 'web:%d', files: {/f: '%[1]d $(infra.b.name) %s'}}, infra: {b: {bucket: {}}}%s", version, strings.Repeat("x", kib<<10), more)
}

// applyWithinLimit is apply, and checks each response against gRPC's limit.
func (w *world) applyWithinLimit(spec string) claim.Status {
	w.put("shop", spec)
	for moved := true; moved; {
		r, all := w.reconcile(), map[string]any{}
		for key, o := range r.Response.Desired {
			all[key] = map[string]any(o)
		}
		all["status"] = r.Response.Status.Object()
		message, err := structpb.NewStruct(all)
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(proto.Size(message)).To(BeNumerically("<", 4<<20))
		moved = w.Tick(nil) || r.Wrote
	}
	return w.Status("shop")
}

func (w *world) files() (versions []string) {
	for _, secret := range w.List("Secret") {
		if text, ok := secret.SecretValue("file-0"); ok {
			versions = append(versions, text[:1])
		}
	}
	return versions
}

func TestContentThatNoPodUsedIsDropped(t *testing.T) {
	for id, tc := range map[string]struct {
		more string
		want []string
	}{
		"app":    {"", []string{"1", "4"}},
		"jobs.m": {", jobs: {m: {when: BeforeRollout}}", []string{"1", "1", "4"}},
	} {
		t.Run(id, func(t *testing.T) {
			w := newWorld(t)
			w.apply(withFile(1, 1, tc.more))
			w.failing = []string{id}
			for _, version := range []int{2, 3, 4} {
				w.Expect(w.apply(withFile(version, 1, tc.more))).To(beIn(claim.Failed))
			}
			w.Expect(w.files()).To(ConsistOf(tc.want))
		})
	}
}

// servePartly gives each Deployment a rollout that is stuck with one new pod at work.
func (w *world) servePartly() {
	for _, d := range w.List("Deployment") {
		w.setStatus(d, map[string]any{"observedGeneration": float64(d.Generation()), "replicas": 3.0, "updatedReplicas": 2.0, "availableReplicas": 2.0})
	}
}

func TestContentThatAPodUsedStaysUntilAReleaseHasPassed(t *testing.T) {
	w := newWorld(t)
	w.apply(withFile(1, 1, ""))
	w.failing = []string{"app"}
	w.apply(withFile(2, 1, ""))
	w.servePartly()
	w.apply(withFile(3, 1, ""))
	w.Expect(w.files()).To(ConsistOf("1", "2", "3"))
}

func TestTheFixOfALargeClaimShips(t *testing.T) {
	const workers = ", workers: {a: {}, b: {}}"
	for name, between := range map[string]func(*world){"NeverHealthy": func(*world) {}, "PartlyHealthy": (*world).servePartly} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Expect(w.applyWithinLimit(withFile(1, 450, workers))).To(beIn(claim.Ready))
			w.failing = []string{"app", "workers.a", "workers.b"}
			for _, version := range []int{2, 3} {
				w.Expect(w.applyWithinLimit(withFile(version, 450, workers))).To(beIn(claim.Failed))
				w.Expect(w.files()).To(ContainElements("1", "1", "1"))
				between(w)
			}
			w.failing = nil
			w.Expect(w.applyWithinLimit(withFile(4, 450, workers))).To(beIn(claim.Ready))
			w.Expect(w.files()).To(ConsistOf("4", "4", "4"))
		})
	}
}

func TestNodesTakeTurnsWhereOldAndNewContentDoNotFit(t *testing.T) {
	const workers = ", workers: {a: {}, b: {}}"
	w := newWorld(t)
	w.applyWithinLimit(withFile(1, 505, workers))
	w.failing = []string{"app", "workers.a", "workers.b"}
	w.Expect(w.applyWithinLimit(withFile(2, 505, workers)).Nodes).To(ContainElement(haveReason(claim.Held, "TooLarge")))
	w.failing = nil
	w.Expect(w.applyWithinLimit(withFile(2, 505, workers))).To(beIn(claim.Ready))
}

func TestALargeOutputIsRefusedByName(t *testing.T) {
	for name, tc := range map[string]struct {
		kib          int
		fields, want string
	}{
		"InArgs":     {300, "args: [$(infra.b.arn)]", `app cannot fit the output "arn" of infra.b (300 KiB) into its Deployment, whose limit is 100 KiB; use it in files`},
		"TwoInFiles": {900, "files: {/a: $(infra.b.arn), /b: $(infra.b.name)}", `app cannot fit the output "arn" of infra.b (900 KiB) into its Secret, whose limit is 1024 KiB`},
		"OneInFiles": {900, "files: {/a: $(infra.b.arn)}", "all 2 nodes are ready"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Output = func(_ resource.Object, name string, _ bool) any {
				if name == "arn" || name == "name" {
					return strings.Repeat("x", tc.kib<<10)
				}
				return "small"
			}
			status := w.apply("app: {image: x, " + tc.fields + "}, infra: {b: {bucket: {}}}")
			w.Expect(status.Message).To(ContainSubstring(tc.want))
			w.Expect(len(w.did(simulate.Created, "Deployment")) > 0).To(Equal(status.Phase == claim.Ready))
			w.Expect(len(asJSON(status))).To(BeNumerically("<", 512<<10))
			w.Expect(string(status.Outputs["b"]["arn"])).To(ContainSubstring("too large for the status"))
			w.Expect(string(status.Outputs["b"]["region"])).To(Equal(`"small"`))
		})
	}
}
