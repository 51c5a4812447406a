//go:build e2e && runners

package e2e

// These tests need runners in pods, and so the real tofu-controller: TOFU_CONTROLLER_BIN and TOFU_RUNNER_BIN.

import (
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

// inMidApply returns a claim whose bucket is being updated, and the pod that does it.
func inMidApply(t *testing.T, namespace string) (*scenario.Claim, resource.Object) {
	t.Helper()
	n := newTenant(t, namespace)
	n.Expect(controlplane.RunnerPods()).To(BeTrue(), "set TOFU_CONTROLLER_BIN and TOFU_RUNNER_BIN")
	c := n.Claim("shop", oneBucket)
	c.Await(claim.Ready)
	c.Block("infra.assets")
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	c.AwaitBlocked("infra.assets")
	return c, c.Get(scenario.Pod, c.One(scenario.Terraform, "infra.assets").Ref().Name+"-tf-runner")
}

// purlin runs a command as the administrator, and returns what it printed.
func purlin(c *scenario.Claim, args ...string) string {
	args = append(args, "-n", c.Namespace, "--kubeconfig", plane.Kubeconfig)
	out, _ := exec.CommandContext(c.T.Context(), scenario.Path("bin/purlin"), args...).CombinedOutput()
	c.T.Logf("purlin %s\n%s", args[0], out)
	return string(out)
}

func TestRunnerLostInMidApply(t *testing.T) {
	c, runner := inMidApply(t, "run-lost")
	c.Expect(purlin(c, "retry", "shop", "infra.assets")).To(ContainSubstring("a retry would do nothing"))

	c.Expect(plane.Cloud.FreezeRun(c.Cloud("infra.assets"))).To(Succeed())
	c.Eventually(plane.Cloud.Blocked).WithArguments(c.Cloud("infra.assets")).Should(BeFalse())
	c.Delete(runner, client.GracePeriodSeconds(1))
	c.AwaitGone(runner)
	c.Release("infra.assets")
	c.Expect(purlin(c, "status", "shop")).To(ContainSubstring("was lost in mid-run"))

	c.Expect(purlin(c, "retry", "shop", "infra.assets", "--timeout=1s")).To(ContainSubstring("Ending the run"))
	c.AwaitNode("infra.assets", claim.Failed, claim.ReasonStateLocked)
	// The runner that found the lock must end first.
	c.Eventually(func() string { return purlin(c, "retry", "shop", "--timeout=1s") }).WithPolling(3 * time.Second).Should(MatchRegexp("^Retrying|^Asked"))
	c.Await(claim.Ready)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets"))
}

func TestRunnerStoppedInMidApplyLeavesNoLock(t *testing.T) {
	c, runner := inMidApply(t, "run-stopped")
	c.Delete(runner)
	c.AwaitNode("infra.assets", claim.Failed, "ApplyFailed")
	c.AwaitGone(runner)
	c.Release("infra.assets")

	c.Eventually(func() string { return c.One(scenario.Terraform, "infra.assets").Text("status", "plan", "pending") }).ShouldNot(BeEmpty())
	c.Expect(c.Statuses(scenario.Beginning)).NotTo(ContainElement(HaveField("Message", ContainSubstring("cannot lock"))))
}
