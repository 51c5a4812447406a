//go:build e2e

package controlplane_test

// These tests pin what the plan gate relies on. Like the other conformance tests, they pass unchanged with
// TOFU_CONTROLLER_BIN set.

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
)

const (
	atRest = "disableDriftDetection: true\nstoreReadablePlan: json\n"
	// The fuse is a webhook that fails every new plan before it is saved, and calls nothing.
	applyStored  = `spec: {approvePlan: auto, webhooks: [{stage: post-planning, url: "", payloadType: purlin-approved-one-plan, testExpression: "false"}]}`
	returnToRest = `spec: {approvePlan: null, webhooks: null}`
)

// lostLock is what a lost runner leaves of its run on the object b.
const lostLock = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: lock-tfstate-default-b
  annotations: {app.terraform.io/lock-info: '{"ID": "a-lost-runner"}'}
spec: {holderIdentity: a-lost-runner}`

// created returns the bucket "b" at rest, at generation 3, whose first plan was applied by the protocol.
func (n *tenant) created(spec string) *terraform {
	n.t.Helper()
	tf := n.terraform("b", "bucket", atRest+spec)
	tf.reaches("Unknown TerraformPlannedWithChanges@1, observed 1, pending")
	tf.patch(applyStored)
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	tf.patch(returnToRest)
	tf.reaches("True TerraformOutputsWritten@3, observed 3")
	return tf
}

func TestFuseRefusesEveryNewPlan(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.terraform("b", "bucket", atRest+"destroyResourcesOnDeletion: true")
	tf.goesThrough(
		"Unknown Progressing@1, observed -1",
		"Unknown TerraformPlannedWithChanges@1, observed -1",
		"Unknown TerraformPlannedWithChanges@1, observed 1, pending")
	stored := tf.secret("tfplan-default-b.json").UID

	t.Log("The stored plan is applied, with no new one.")
	tf.patch(applyStored)
	tf.goesThrough(
		"Unknown Progressing@2, observed 1, pending",
		"Unknown TerraformAppliedSucceed@2, observed 1, pending",
		"Unknown TerraformAppliedSucceed@2, observed 2",
		"True TerraformOutputsWritten@2, observed 2")

	t.Log("An unknown payload type fails any other plan before it is saved.")
	n.Expect(plane.Cloud.ForceReplacement(tf.cloudName)).To(Succeed())
	tf.request()
	tf.goesThrough("Unknown Progressing@2, observed 2", "False PostPlanningWebhookFailed@2, observed 2")
	n.Eventually(n.conditions(tf.Unstructured)).Should(ContainElement(
		"Ready=False PostPlanningWebhookFailed: failed to prepare webhook payload: unknown payload type: purlin-approved-one-plan"))
	n.Expect(plane.Publish(t.Context(), n.name, controlplane.ModuleSource, standin.Modules())).Error().NotTo(HaveOccurred())
	tf.goesThrough("Unknown Progressing@2, observed 2", "False PostPlanningWebhookFailed@2, observed 2")

	t.Log("It fails a destroy too, until it is removed.")
	tf.delete()
	tf.reaches("False PostPlanningWebhookFailed@3, observed 3")
	n.Expect(tf.secret("tfplan-default-b.json").UID).To(Equal(stored))
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create))
	tf.patch(returnToRest)
	n.awaitGone(tf.Unstructured)
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create, standin.Destroy))
}

func TestDriftIsAPendingPlan(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.created("")
	n.Expect(plane.Cloud.Drift(tf.cloudName)).To(Succeed())
	tf.request()
	tf.goesThrough(
		"Unknown Progressing@3, observed 3",
		"Unknown TerraformPlannedWithChanges@3, observed 3",
		"Unknown TerraformPlannedWithChanges@3, observed 3, pending",
		"True TerraformOutputsWritten@3, observed 3, pending")
	n.Expect(tf.pending().Counts()).To(Equal(tfplan.Counts{Add: 1}))

	t.Log("A request does not refresh it, and it is applied as it was stored.")
	n.Expect(plane.Cloud.ForceReplacement(tf.cloudName)).To(Succeed())
	tf.request()
	tf.goesThrough("Unknown Progressing@3, observed 3, pending")
	n.Consistently(tf.untold).Should(BeEmpty())
	tf.patch(applyStored)
	tf.reaches("True TerraformOutputsWritten@4, observed 4")
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create, standin.Update))

	tf.patch(returnToRest)
	tf.reaches("True TerraformOutputsWritten@5, observed 5, pending")
	n.Expect(tf.pending().Destroyed()).To(ContainElement("module.cloud.terraform_data.this"))
}

func TestStalePlanIsNotApplied(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.created("")
	tf.patch(`spec: {vars: [{name: versioning, value: true}]}`)
	tf.reaches("True TerraformOutputsWritten@4, observed 4, pending")

	other := n.terraform("other", "bucket", `
approvePlan: auto
backendConfig: {secretSuffix: b, inClusterConfig: true}
varsFrom: [{kind: ConfigMap, name: b}]
vars: [{name: tags, value: {by: hand}}]`)
	other.reaches("True TerraformOutputsWritten@1, observed 1")

	tf.patch(applyStored)
	tf.goesThrough(
		"Unknown Progressing@5, observed 4, pending",
		"False TFExecApplyFailed@5, observed 4, pending",
		"False TFExecApplyFailed@5, observed 5",
		"Unknown Progressing@5, observed 5",
		"False PostPlanningWebhookFailed@5, observed 5")
	n.Expect(n.conditions(tf.Unstructured)()).To(ContainElement(MatchRegexp(`(?s)^Apply=False.*Saved plan is stale`)))
	n.Expect(plane.Cloud.Events(tf.cloudName)).To(HaveEach(HaveField("Settings", HaveKeyWithValue("versioning", false))))
}

func TestLargePlanIsSplit(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	// The noise is in the plan, which no zip can shrink, and not in the state.
	dir, noise := t.TempDir(), make([]byte, 1100<<10)
	rand.Read(noise)
	module := `
variable "noise" { default = "` + base64.StdEncoding.EncodeToString(noise) + `" }
resource "terraform_data" "this" { input = "done" }
output "result" { value = terraform_data.this.output }`
	n.Expect(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o600)).To(Succeed())
	n.Expect(plane.Publish(t.Context(), n.name, controlplane.ModuleSource, dir)).Error().NotTo(HaveOccurred())

	tf := n.terraform("big", ".", atRest)
	tf.reaches("Unknown TerraformPlannedWithChanges@1, observed 1, pending")
	n.awaitGone(n.object("v1", "Secret", "tfplan-default-big.json"))
	n.Expect(tf.secret("tfplan-default-big.json-1").Annotations).To(HaveKeyWithValue("infra.contrib.fluxcd.io/plan-chunk", "1"))
	n.Expect(tf.pending().Counts()).To(Equal(tfplan.Counts{Add: 1}))

	tf.patch(applyStored)
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(tf.secret("big").Data).To(HaveKeyWithValue("result", BeEquivalentTo("done")))
}

func TestForceUnlockBreaksOnlyTheNamedLock(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.created("")
	n.apply(lostLock)
	tf.patch(`spec: {tfstate: {forceUnlock: "yes", lockIdentifier: another}}`)
	tf.reaches("False TFExecPlanFailed@4, observed 4")
	tf.goesThrough("Unknown Progressing@4, observed 4", "False TFExecPlanFailed@4, observed 4")

	tf.patch(`spec: {tfstate: {lockIdentifier: a-lost-runner}}`)
	tf.reaches("True TerraformOutputsWritten@5, observed 5")
	n.Expect(n.conditions(tf.Unstructured)()).NotTo(ContainElement(HavePrefix("StateLocked")))
}

// pending reads the pending plan as Purlin does.
func (tf *terraform) pending() *tfplan.Plan {
	tf.t.Helper()
	o, err := get(tf.tenant, tf.GetName(), tf.Unstructured)()
	tf.Expect(err).NotTo(HaveOccurred())
	plan, err := tfplan.Pending(o.Object, func(name string) (resource.Object, error) {
		secret, err := get(tf.tenant, name, tf.object("v1", "Secret", name))()
		if err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return secret.Object, nil
	}, 16<<20)
	tf.Expect(err).NotTo(HaveOccurred())
	return plan
}
