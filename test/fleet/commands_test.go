//go:build e2e

package fleet

import (
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Parallel()
	return scenario.NewTenant(t, plane, namespace)
}

func TestStatusFindsThePodAndRetryUndoesARollback(t *testing.T) {
	n := newTenant(t, "pods-dev")
	status := func() string { return purlin(n, 0, "status web") }
	plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.ImagePullBackOff))
	c := n.Claim("web", `app: {image: "web:1", port: 8080}`)
	c.AwaitNode("app", claim.Progressing, "RollingOut")
	n.Eventually(status).Should(And(ContainSubstring("ImagePullBackOff"), ContainSubstring(`Back-off pulling image "web:1"`)))
	n.Expect(purlin(n, 1, "retry web app")).To(ContainSubstring("a retry would do nothing"))

	plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.Crash))
	n.Eventually(status).Should(And(ContainSubstring("CrashLoopBackOff"), ContainSubstring(">   "+kubelet.FailureMessage)))

	plane.Kubelet.Steer(n.Namespace, kubelet.WithImage("web:2", kubelet.Crash))
	c.Settle()
	c.Edit(`app: {image: "web:2", rollout: {deadline: 30s, rollback: true}}`)
	c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack)
	plane.Kubelet.Steer(n.Namespace, nil)
	n.Eventually(c.Image).WithArguments("app").Should(Equal("web:1"))
	mark := n.Mark()
	purlin(n, 0, "retry web")
	n.Eventually(n.History).WithArguments(mark).Should(ContainElement(Satisfy(func(change scenario.Change) bool {
		return change.Is(scenario.Deployment, "app") && change.Object.List("spec", "template", "spec", "containers")[0].Text("image") == "web:2"
	})))
}

func TestRetryReplansAndOrphansFindsRetainedState(t *testing.T) {
	n := newTenant(t, "left-staging")
	c := &scenario.Claim{Tenant: n, Name: "docs"}
	c.Break("infra.files", "BucketAlreadyExists")
	n.Claim("docs", `infra: {files: {bucket: {}}}`)
	c.AwaitNode("infra.files", claim.Failed, "ApplyFailed")
	n.Expect(purlin(n, 0, "status docs")).To(MatchRegexp(`> Error: `))
	before := c.One(scenario.Terraform, "infra.files").Generation()
	purlin(n, 0, "retry docs")
	n.Eventually(func() int64 { return c.One(scenario.Terraform, "infra.files").Generation() }).Should(BeNumerically(">", before))
	c.Release("infra.files")
	c.Settle()
	n.Expect(purlin(n, 0, "orphans")).To(HavePrefix("No orphans"))

	terraform := c.One(scenario.Terraform, "infra.files")
	n.Delete(c.Object())
	n.AwaitGone(terraform)
	orphans := purlin(n, 0, "orphans")
	n.Expect(orphans).To(MatchRegexp(`secret/tfstate-default-docs-files-\w+-bucket .* \d+ terraform_data`))

	// It can be adopted as it says, and its warning is due.
	n.Claim("heir", `infra: {files: {bucket: {}, %s}}`, regexp.MustCompile(`state: \{.*\}`).FindString(orphans)).
		AwaitNode("infra.files", claim.AwaitingApproval, "PlanPending")
	n.Expect(purlin(n, 0, "orphans")).To(HavePrefix("No orphans"))
	n.Expect(purlin(n, 0, "approve heir --dry-run")).To(And(ContainSubstring("adopts an existing state"), ContainSubstring("(forces replacement)")))
}

func TestApproveShowsThePlanThatIsApplied(t *testing.T) {
	n := newTenant(t, "shown-staging")
	c := n.Claim("docs", `infra: {files: {bucket: {}}}`)
	c.Settle()
	c.Edit(`infra: {files: {approval: Manual, bucket: {versioning: true}}}`)
	token := c.AwaitNode("infra.files", claim.AwaitingApproval, claim.ReasonPlanPending).Approval

	t.Log("Drift after the plan was made is neither shown nor applied.")
	n.Expect(plane.Cloud.ForceReplacement(c.Cloud("infra.files"))).To(Succeed())
	n.Expect(purlin(n, 0, "approve docs --yes")).To(ContainSubstring("Plan: 1 to add, 1 to change, 0 to destroy."))
	c.AwaitStatus("the next plan", func(s claim.Status) bool {
		return !slices.Contains([]string{"", token}, s.Node("infra.files").Approval)
	})
	n.Expect(purlin(n, 1, "approve docs --yes --only "+token)).To(ContainSubstring("nothing was approved"))
	n.Expect(c.Actions("infra.files")).To(HaveExactElements("create infra.files", "update infra.files"))

	n.Expect(purlin(n, 0, "approve docs --yes")).To(And(ContainSubstring("-/+ replace module.cloud.terraform_data.this"), ContainSubstring("(forces replacement)")))
	c.Await(claim.Ready)
	n.Expect(c.Actions("infra.files")[2:]).To(HaveExactElements("destroy infra.files", "create infra.files"))
}

func TestRetryRecoversFromAKilledRun(t *testing.T) {
	n := newTenant(t, "killed-staging")
	c := n.Claim("docs", `infra: {files: {bucket: {}}}`)
	c.Settle()
	c.Block("infra.files")
	c.Edit(`infra: {files: {bucket: {versioning: true}}}`)
	c.AwaitBlocked("infra.files")
	n.Expect(plane.Cloud.KillRun(c.Cloud("infra.files"))).To(Succeed())
	c.AwaitNode("infra.files", claim.Failed, claim.ReasonStateLocked)
	c.Release("infra.files")

	purlin(n, 0, "retry docs")
	c.Await(claim.Ready)
	n.Expect(c.Actions("infra.files")).To(HaveExactElements("create infra.files", "update infra.files"))
}

func TestCheckSaysWhatANamespaceLacks(t *testing.T) {
	n := newTenant(t, "bare-dev")
	n.Expect(purlin(n, 1, "check")).To(And(
		MatchRegexp(`ok +Rights`), MatchRegexp(`ok +Function`), MatchRegexp(`ok +Environment +dev`),
		MatchRegexp(`FAIL +Runner +bare-dev/tf-runner may not use secrets`)))
	n.Expect(purlin(n, 1, "check --crossplane-account default/default")).To(MatchRegexp(`FAIL +Rights +default/default may not`))
	n.Expect(purlin(n, 0, "check --as nobody")).To(And(MatchRegexp(`\? +Catalog`), ContainSubstring("may not read or retry or approve")))

	out, code := execute(n, binary, "check", "-n", "default")
	n.Expect(code).To(Equal(1))
	n.Expect(out).To(ContainSubstring(`namespace "default" matches no environment`))
}
