package terraform

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// trace returns the states that a real Terraform object went through under
// tofu-controller v0.16.5, less their managedFields.
func trace(g Gomega, name string) []resource.Object {
	text, err := os.ReadFile("testdata/" + name + ".jsonl")
	g.Expect(err).NotTo(HaveOccurred())
	var states []resource.Object
	for line := range strings.Lines(string(text)) {
		var o resource.Object
		g.Expect(json.Unmarshal([]byte(line), &o)).To(Succeed())
		states = append(states, o)
	}
	return states
}

// A span gives the reason for every line up to and including last. Healthy has none.
type span struct {
	last   int
	state  health.State
	reason string
}

func TestEveryLineOfTheTraces(t *testing.T) {
	healthy := func(last int) span { return span{last, health.Healthy, ""} }
	working := func(last int) span { return span{last, health.Working, "Applying"} }
	pending := func(last int) span { return span{last, health.Pending, "PlanPending"} }
	deleted := func(last int) span { return span{last, health.Unavailable, "Deleted"} }
	failed := func(last int, reason string) span { return span{last, health.Failed, reason} }

	cases := map[string][]span{
		"auto": {
			working(12), healthy(16), working(18), healthy(20), // Created, then a periodic check.
			working(31), healthy(33), // Line 21 is still Ready from the generation before.
			working(42), failed(53, "ApplyFailed"), failed(54, "Retrying"), failed(56, "ApplyFailed"), // The retries never look like progress, or like drift.
			working(68), healthy(71), working(73), healthy(75), deleted(78),
		},
		"manual": {
			working(7), pending(9), working(19), healthy(22),
			working(28), pending(31), // Lines 30 and 31 are Ready with a plan pending.
			working(42), healthy(44), working(58), healthy(60), deleted(63),
		},
		"gate": {
			working(6), pending(7), working(15), healthy(16), working(25), healthy(27), // Planned, applied, and at rest again.
			working(33), pending(35), working(44), healthy(48), working(62), healthy(63), // The fuse that blows in line 52 is no failure.
			working(70), pending(72), working(79), failed(81, "ApplyFailed"), working(88), pending(91),
			working(97), failed(98, "ApplyFailed"), failed(99, "StateLocked"), working(105), failed(107, "StateLocked"),
			working(116), pending(119), working(127), healthy(128),
		},
		"drift-only": {
			working(6), healthy(8), working(12), failed(15, "Drifted"), failed(17, "Retrying"), failed(19, "Drifted"), deleted(23),
		},
		"bad-module":     {working(6), failed(9, "PlanFailed"), failed(12, "Retrying"), failed(14, "PlanFailed"), deleted(18)},
		"missing-source": {working(3), failed(14, "SourceMissing")},
	}
	for name, spans := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			states := trace(g, name)
			g.Expect(states).To(HaveLen(spans[len(spans)-1].last))
			for i, o := range states {
				if i == spans[0].last {
					spans = spans[1:]
				}
				v := healthOf(o)
				if o.Terminating() {
					v = health.Deleted(o) // The engine asks no driver about these.
				}
				g.Expect(span{spans[0].last, v.State, v.Reason}).To(Equal(spans[0]), "line %d", i+1)
			}
		})
	}
}

// After edits A, B, A the controller stamps Ready with a generation that it has not worked on.
func TestReadyStampedTooNewIsNotHealthy(t *testing.T) {
	g := NewWithT(t)
	o := trace(g, "auto")[32]
	g.Expect(healthOf(o).State).To(Equal(health.Healthy))
	o.Set(3.0, "metadata", "generation")
	o.Condition("Ready")["observedGeneration"] = 3.0
	g.Expect(healthOf(o).State).To(Equal(health.Working))
}

func TestReadyBeforeTheOutputsAreWrittenIsNotHealthy(t *testing.T) {
	g := NewWithT(t)
	o := trace(g, "auto")[14]
	o.Condition("Ready")["reason"] = "TerraformPlannedNoChanges"
	g.Expect(healthOf(o).State).To(Equal(health.Working))
	delete(o.Map("spec"), "writeOutputsToSecret")
	g.Expect(healthOf(o).State).To(Equal(health.Healthy))
}

func TestErrorLine(t *testing.T) {
	g := NewWithT(t)
	cause := func(name string, line int) string { return healthOf(trace(g, name)[line-1]).Cause }
	cases := map[string]struct{ text, want string }{
		"Apply":  {cause("auto", 48), "local-exec provisioner error: Error running command 'sleep 1; test 1 != 1': exit status 1. Output:"},
		"Plan":   {cause("bad-module", 8), `Reference to undeclared input variable: An input variable with the name "missing" has not been declared. This variable can be declared with a variable "missing" {} block.`},
		"Drift":  {cause("drift-only", 14), "1 to add, 0 to change, 1 to destroy"},
		"Source": {cause("missing-source", 4), `GitRepository.source.toolkit.fluxcd.io "absent" not found`},
		"RequestIDChangesEachTry": {
			"error running Apply\n\nError: creating RDS DB Instance: https response error StatusCode: 400, RequestID: 1f-2a, InsufficientDBInstanceCapacity\n\n  with aws_db_instance.this,\n",
			"creating RDS DB Instance: StatusCode: 400, InsufficientDBInstanceCapacity",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(health.ErrorLine(tc.text)).To(Equal(tc.want)) })
	}
}

// The controller writes the outputs of the old state after it has planned, and fails if the plan adds one.
func TestAPlanThatAddsAnOutputIsPending(t *testing.T) {
	g := NewWithT(t)
	o := trace(g, "manual")[30]
	o.Condition("Ready")["status"], o.Condition("Ready")["reason"] = "False", "OutputsWritingFailed"
	g.Expect(healthOf(o).State).To(Equal(health.Pending))
}
