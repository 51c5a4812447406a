//go:build e2e

package controlplane_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/tools"
)

var record = flag.Bool("record", false, "rewrite the gate's trace, from the real tofu-controller")

// The driver's unit tests judge each line of the same file.
const gateTrace = "composer/internal/driver/terraform/testdata/gate.jsonl"

// Where Delete is in force, the fuse is a file with a precondition that is false.
const (
	fileFuse = `{apiVersion: v1, kind: Secret, metadata: {name: fuse}, stringData: {text: '` +
		`{"resource": {"terraform_data": {"fuse": {"lifecycle": {"precondition": [{"condition": "${path.module == \"\"}", "error_message": "blown"}]}}}}}'}}`
	applyUnderFileFuse = `spec: {approvePlan: auto, fileMappings: [{location: workspace, path: fuse.tf.json, secretRef: {name: fuse, key: text}}]}`
)

// TestGateTrace takes an object through every step of the gate, and expects the states that the real controller wrote.
func TestGateTrace(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.apply(fileFuse)
	tf := n.created("retryInterval: 1h") // Nothing runs but what a step starts.
	step := func(patch, state string) {
		t.Helper()
		tf.patch(patch)
		tf.reaches(state)
	}

	t.Log("A change is applied under the file fuse, which fails the next plan.")
	step(`spec: {vars: [{name: versioning, value: true}]}`, "True TerraformOutputsWritten@4, observed 4, pending")
	step(applyUnderFileFuse, "True TerraformOutputsWritten@5, observed 5")
	tf.request()
	tf.reaches("False TFExecPlanFailed@5, observed 5")
	step(`spec: {approvePlan: null, fileMappings: null}`, "True TerraformOutputsWritten@6, observed 6")

	t.Log("An apply fails, and is planned again.")
	n.Expect(plane.Cloud.FailApplies(tf.cloudName, "OutOfCapacity")).To(Succeed())
	step(`spec: {vars: null}`, "True TerraformOutputsWritten@7, observed 7, pending")
	step(applyStored, "False TFExecApplyFailed@8, observed 8")
	n.Expect(plane.Cloud.Release(tf.cloudName)).To(Succeed())
	step(returnToRest, "True TerraformOutputsWritten@9, observed 9, pending")

	t.Log("An apply finds a lost runner's lock, which a retry breaks.")
	n.apply(lostLock)
	step(applyStored, "False TFExecApplyFailed@10, observed 10")
	step(returnToRest, "False TFExecPlanFailed@11, observed 11")
	step(`spec: {tfstate: {forceUnlock: "yes", lockIdentifier: a-lost-runner}}`, "True TerraformOutputsWritten@12, observed 12, pending")
	step(applyStored, "True TerraformOutputsWritten@13, observed 13")

	tf.mu.Lock()
	defer tf.mu.Unlock()
	path := filepath.Join(tools.Root(), gateTrace)
	if *record {
		n.Expect(controlplane.RealTofuController()).To(BeTrue(), "only the real controller is recorded")
		writeTrace(n, path, tf.seen)
	}
	n.Expect(story(tf.seen)).To(Equal(story(readTrace(n, path))), "it went through\n%s", strings.Join(story(tf.seen), "\n"))
}

// story returns each change to what Purlin reads of an object's status.
func story(objects []*unstructured.Unstructured) []string {
	var lines []string
	for _, u := range objects {
		o, line := resource.Object(u.Object), statusOf(u).state()
		if line == "" {
			continue
		}
		line += fmt.Sprint(", planned ", o.Int("status", "lastPlannedGeneration"))
		if ready := o.Condition("Ready"); ready.Text("reason") == "Progressing" {
			line += ", " + ready.Text("message")
		}
		if apply := o.Condition("Apply"); apply != nil {
			line += fmt.Sprintf(", Apply %s@%d", apply.Text("status"), apply.Int("observedGeneration"))
		}
		if lock := o.Text("status", "lock", "pending"); lock != "" && o.Condition("StateLocked").Text("status") == "True" {
			line += ", locked by " + lock
		}
		lines = append(lines, line)
	}
	return slices.Compact(lines)
}

func writeTrace(g Gomega, path string, objects []*unstructured.Unstructured) {
	var text bytes.Buffer
	for _, o := range objects {
		o.SetManagedFields(nil)
		g.Expect(json.NewEncoder(&text).Encode(o.Object)).To(Succeed())
	}
	g.Expect(os.WriteFile(path, bytes.ReplaceAll(text.Bytes(), []byte(plane.Dir), []byte("/plane")), 0o600)).To(Succeed())
}

func readTrace(g Gomega, path string) []*unstructured.Unstructured {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	var objects []*unstructured.Unstructured
	for line := range bytes.Lines(text) {
		o := &unstructured.Unstructured{}
		g.Expect(o.UnmarshalJSON(line)).To(Succeed())
		objects = append(objects, o)
	}
	return objects
}
