//go:build e2e

package controlplane_test

// These tests hold the tofu-controller stand-in to the real controller: they pass unchanged with TOFU_CONTROLLER_BIN set.

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/url"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
)

func TestAutoApply(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.terraform("b", "bucket", `
approvePlan: auto
destroyResourcesOnDeletion: true
writeOutputsToSecret: {name: out, outputs: ["name:bucket"], labels: {at: creation}}`)
	tf.goesThrough(
		"Unknown Progressing@1, observed -1",
		"Unknown TerraformPlannedWithChanges@1, observed -1",
		"Unknown TerraformPlannedWithChanges@1, observed 1, pending",
		"Unknown Progressing@1, observed 1, pending",
		"Unknown TerraformAppliedSucceed@1, observed 1, pending",
		"Unknown TerraformAppliedSucceed@1, observed 1",
		"True TerraformOutputsWritten@1, observed 1")
	n.Expect(tf.secret("out").Data).To(Equal(map[string][]byte{"bucket": []byte(tf.cloudName + "-1a2b3c")}))
	n.Expect(tf.secret("out").OwnerReferences).To(ConsistOf(HaveField("UID", tf.GetUID())))

	t.Log("A clean check drops Ready for a while.")
	tf.request()
	tf.goesThrough("Unknown Progressing@1, observed 1", "True TerraformOutputsWritten@1, observed 1")

	t.Log("A failing apply is retried by way of a drift check.")
	n.Expect(plane.Cloud.FailApplies(tf.cloudName, "OutOfCapacity")).To(Succeed())
	tf.patch(`spec: {vars: [{name: versioning, value: true}], writeOutputsToSecret: {labels: {at: update}, outputs: ["arn:arn"]}}`)
	tf.goesThrough(
		"Unknown Progressing@2, observed 1",
		"Unknown TerraformPlannedWithChanges@2, observed 1",
		"Unknown TerraformPlannedWithChanges@2, observed 2, pending",
		"Unknown Progressing@2, observed 2, pending",
		"False TFExecApplyFailed@2, observed 2, pending",
		"False TFExecApplyFailed@2, observed 2",
		"Unknown Progressing@2, observed 2",
		"False DriftDetected@2, observed 2",
		"Unknown Progressing@2, observed 2")
	n.Expect(tf.status().ReconciliationFailures).To(BeNumerically(">", 0))
	n.Eventually(n.conditions(tf.Unstructured)).Should(ContainElement(MatchRegexp(`(?s)^Apply=False.*error running Apply: rpc error.*OutOfCapacity`)))
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create))
	n.Expect(plane.Cloud.Release(tf.cloudName)).To(Succeed())
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(tf.secret("out")).To(And(HaveField("Labels", HaveKeyWithValue("at", "creation")), HaveField("Data", And(HaveLen(1), HaveKey("arn")))))

	t.Log("A failing destroy keeps the object.")
	n.Expect(plane.Cloud.FailDestroys(tf.cloudName, "BucketNotEmpty")).To(Succeed())
	tf.delete()
	tf.reaches("False TFExecApplyFailed@3, observed 3")
	n.Expect(plane.Cloud.Exists(tf.cloudName)).To(BeTrue())
	n.Expect(plane.Cloud.Release(tf.cloudName)).To(Succeed())
	n.awaitGone(tf.Unstructured)
	n.awaitGone(n.object("v1", "Secret", "out"))
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create, standin.Update, standin.Destroy))
}

func TestManualApproval(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.terraform("q", "queue", `storeReadablePlan: json`)
	tf.reaches("Unknown TerraformPlannedWithChanges@1, observed 1, pending")
	id := tf.status().Plan.Pending
	n.Expect(id).To(MatchRegexp(`^plan-v\d+-[0-9a-f]{10}$`))

	readable := tf.secret("tfplan-default-q.json")
	n.Expect(readable.Annotations).To(And(HaveKeyWithValue("savedPlan", id), HaveKeyWithValue("encoding", "gzip")))
	uncompressed, err := gzip.NewReader(bytes.NewReader(readable.Data["tfplan"]))
	n.Expect(err).NotTo(HaveOccurred())
	var plan tfjson.Plan
	n.Expect(json.NewDecoder(uncompressed).Decode(&plan)).To(Succeed())
	n.Expect(plan.ResourceChanges).To(HaveEach(HaveField("Change.Actions", ConsistOf(tfjson.ActionCreate))))
	n.Consistently(tf.actions).Should(BeEmpty())

	tf.patch("spec: {approvePlan: " + id + "}")
	tf.reaches("True TerraformOutputsWritten@2, observed 2")

	t.Log("Ready is True while a plan is pending.")
	tf.patch(`spec: {approvePlan: null, vars: [{name: max_receive_count, value: 9}]}`)
	tf.goesThrough(
		"Unknown Progressing@3, observed 2",
		"Unknown TerraformPlannedWithChanges@3, observed 2",
		"Unknown TerraformPlannedWithChanges@3, observed 3, pending",
		"True TerraformOutputsWritten@3, observed 3, pending")
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create))
	tf.patch("spec: {approvePlan: " + id + "}")
	tf.reaches("True TerraformOutputsWritten@4, observed 4")

	t.Log("An approval left in place applies a later change.")
	tf.patch(`spec: {vars: [{name: max_receive_count, value: 7}]}`)
	tf.reaches("True TerraformOutputsWritten@5, observed 5")
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create, standin.Update, standin.Update))

	t.Log("It does not cover a new revision.")
	n.Expect(plane.Cloud.Drift(tf.cloudName)).To(Succeed())
	n.Expect(plane.Publish(t.Context(), n.name, controlplane.ModuleSource, standin.Modules())).Error().NotTo(HaveOccurred())
	tf.reaches("True TerraformOutputsWritten@5, observed 5, pending")
	n.Expect(tf.status().Plan.Pending).NotTo(Equal(id))

	tf.delete()
	n.awaitGone(tf.Unstructured)
	n.Expect(tf.actions()).To(HaveLen(3), "neither applied nor destroyed")
	n.Expect(tf.secret("tfstate-default-q").Data).To(HaveKey("tfstate"))
}

func TestDriftOnly(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	const vars = "\nvars: [{name: cidr, value: 10.0.0.0/16}]"
	owner := n.terraform("net", "network", "approvePlan: auto"+vars)
	owner.reaches("True TerraformOutputsWritten@1, observed 1")
	n.Expect(owner.secret("net").Data).To(And(
		HaveKeyWithValue("subnet_ids", MatchRegexp(`^\[\s+"subnet-`)), HaveKeyWithValue("subnet_ids__type", MatchJSON(`["list","string"]`))))

	tf := n.terraform("watcher", "network", `
approvePlan: disable
interval: 2s
backendConfig: {secretSuffix: net, inClusterConfig: true}
varsFrom: [{kind: ConfigMap, name: net}]`+vars)
	tf.goesThrough(
		"Unknown Progressing@1, observed -1",
		"True TerraformOutputsWritten@1, observed -1",
		"True TerraformOutputsWritten@1, observed 1",
		"Unknown Progressing@1, observed 1",
		"True TerraformOutputsWritten@1, observed 1")
	n.Expect(plane.Cloud.Drift(owner.cloudName)).To(Succeed())
	tf.reaches("False DriftDetected@1, observed 1")
	tf.goesThrough("Unknown Progressing@1, observed 1", "False DriftDetected@1, observed 1")
	tf.delete()
	n.awaitGone(tf.Unstructured)
	n.Expect(owner.actions()).To(HaveExactElements(standin.Create))
}

func TestEditDuringApply(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.apply(`{apiVersion: v1, kind: Secret, metadata: {name: in}, stringData: {class: small}}`)
	n.Expect(plane.Cloud.BlockApplies(n.name + "-db")).To(Succeed())
	tf := n.terraform("db", "postgres", `
approvePlan: auto
vars: [{name: subnet_ids, value: [a, b]}, {name: size, value: overridden}]
varsFrom: [{kind: ConfigMap, name: db}, {kind: Secret, name: in, varsKeys: ["class:size"]}]`)
	n.Eventually(plane.Cloud.Blocked).WithArguments(tf.cloudName).Should(BeTrue())
	tf.reaches("Unknown Progressing@1, observed 1, pending")

	t.Log("Ready is stamped with a generation that has not run.")
	tf.patch(`spec: {vars: [{name: subnet_ids, value: [c]}]}`)
	n.Consistently(tf.actions).Should(BeEmpty())
	n.Expect(plane.Cloud.Release(tf.cloudName)).To(Succeed())
	tf.reaches("True TerraformOutputsWritten@2, observed 1")
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(plane.Cloud.Events(tf.cloudName)).To(HaveExactElements(
		HaveField("Settings", And(HaveKeyWithValue("size", "small"), HaveKeyWithValue("subnet_ids", ConsistOf("a", "b")))),
		HaveField("Settings", HaveKeyWithValue("subnet_ids", ConsistOf("c")))))

	password := string(tf.secret("db").Data["password"])
	n.Expect(url.QueryEscape(password)).To(And(HavePrefix(standin.PasswordMarker), Not(Equal(password))))
	n.Expect(plane.Cloud.RotatePassword(tf.cloudName)).To(Succeed())
	tf.request()
	tf.reaches("False DriftDetected@2, observed 2")
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(string(tf.secret("db").Data["password"])).To(And(HavePrefix(standin.PasswordMarker), Not(Equal(password))))
	n.Expect(plane.Logs()).NotTo(ContainElement(ContainSubstring(standin.PasswordMarker)))
}

func TestFailingPlan(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.terraform("id", "identity", `approvePlan: auto`)
	tf.goesThrough(
		"Unknown Progressing@1, observed -1",
		"False TFExecPlanFailed@1, observed -1",
		"False TFExecPlanFailed@1, observed 1",
		"Unknown Progressing@1, observed 1",
		"False TFExecPlanFailed@1, observed 1")
	tf.patch(`
spec:
  vars:
  - {name: namespace, value: ns}
  - {name: oidc_provider_arn, value: arn}
  - {name: roles, value: {app: {service_account: app, statements: [{actions: [read], resources: [bucket]}]}}}`)
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(tf.secret("id").Data).To(HaveKeyWithValue("role_arns", ContainSubstring(`"app": "arn:aws:iam`)))
}

func TestMissingSource(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.apply(`{apiVersion: v1, kind: Secret, metadata: {name: remote}, stringData: {kubeconfig: text}}`)
	tf := n.terraform("peer", "peering", `
approvePlan: auto
sourceRef: {kind: OCIRepository, name: late}
vars: [{name: remote_kubeconfig_path, value: remote}]
fileMappings: [{secretRef: {name: remote, key: kubeconfig}, location: workspace, path: remote}]`)
	tf.goesThrough("False ArtifactFailed@1, observed -1")
	n.Eventually(n.conditions(tf.Unstructured)).Should(ContainElement(`Stalled=True ArtifactFailed: OCIRepository.source.toolkit.fluxcd.io "late" not found`))
	n.Expect(plane.Publish(t.Context(), n.name, "late", standin.Modules())).Error().NotTo(HaveOccurred())
	tf.reaches("True TerraformOutputsWritten@1, observed 1")
	n.Expect(tf.secret("peer").Data).To(HaveKeyWithValue("status", BeEquivalentTo("ready")))
}

func TestLockedState(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	tf := n.terraform("b", "bucket", "approvePlan: auto\ntargets: [module.cloud.terraform_data.instance]")
	tf.reaches("Unknown TerraformAppliedSucceed@1, observed 1")
	n.Expect(tf.actions()).To(BeEmpty(), "the resource is not among the targets")

	n.apply(`
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: lock-tfstate-default-b
  annotations: {app.terraform.io/lock-info: '{"ID": "someone-else"}'}
spec: {holderIdentity: someone-else}`)
	tf.patch(`spec: {targets: null}`)
	tf.reaches("False TFExecPlanFailed@2, observed 2")
	n.Eventually(n.conditions(tf.Unstructured)).Should(ContainElements(
		MatchRegexp(`^Ready=False.*desc = error acquiring the state lock: Lock Info:\s+ID: +someone-else`),
		"StateLocked=True LockHeld: Terraform Locked with Lock Identifier: someone-else"))

	n.Expect(plane.Client.Delete(t.Context(), n.object("coordination.k8s.io/v1", "Lease", "lock-tfstate-default-b"))).To(Succeed())
	tf.reaches("True TerraformOutputsWritten@2, observed 2")
	n.Expect(tf.actions()).To(HaveExactElements(standin.Create))
}
