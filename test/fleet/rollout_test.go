//go:build e2e

package fleet

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/rollout"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

// The stand-in kubelet runs no container, so this test runs the Job's command for it, with the Job's rights.
// It runs alone, and leaves the fleet as it was.
func TestRolloutFromGit(t *testing.T) {
	dev, system := synced(t, "shop-dev", "shop"), synced(t, rollout.Namespace, "").Tenant
	commandOfJob := func(version string) []string {
		var args []string
		system.Eventually(func() []string {
			if job := system.Get(scenario.Job, "rollout"); job != nil {
				pod := scenario.As[batchv1.Job](job).Spec.Template.Spec
				args = pod.Containers[0].Args
				args = append(args, "--as=system:serviceaccount:"+rollout.Namespace+":"+pod.ServiceAccountName)
			}
			return args
		}).Should(ContainElement(version))
		return args
	}
	out, code := execute(system, binary, commandOfJob("v1.0.0")...)
	system.Expect(code).To(BeZero())
	system.Expect(out).To(ContainSubstring("already has v1.0.0"))
	dev.Eventually(func() claim.Phase { return dev.Status().Phase }).Should(Equal(claim.Ready))

	plane.Kubelet.Steer(rollout.Namespace, kubelet.All(kubelet.JobKeepsRunning))
	repo.run(dev, binary, "package", "--catalog", "catalog", "--out", "platform/generated", "--tag", "v1.1.0", "--channel", "none")
	repo.replace(dev, "rollout/rollout.yaml", "- v1.0.0", "- v1.1.0")
	commit := repo.commit(dev, "Roll out v1.1.0")
	pod := exec.CommandContext(t.Context(), binary, commandOfJob("v1.1.0")...)
	pod.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir}
	dev.Expect(pod.Start()).To(Succeed())
	dev.Eventually(applied("rollout")).Should(Equal(commit), "a Job that runs keeps no commit out")
	dev.AwaitStatus("the new version", func(s claim.Status) bool { return s.Phase == claim.Ready && s.CatalogVersion == "v1.1.0" })

	// Flux applies the claim and the rollout's ConfigMap again, and undoes neither the pin nor the state.
	dev.Eventually(applied("shop-dev")).Should(Equal(commit))
	reconcile(dev, "shop-dev")
	reconcile(dev, "rights")
	dev.Expect(dev.Object().Text("spec", "crossplane", "compositionUpdatePolicy")).To(Equal("Manual"))
	dev.Expect(dev.Object().Annotation(rollout.Annotation)).NotTo(BeEmpty())
	out, _ = execute(system, binary, "rollout", "status")
	dev.Expect(out).To(HavePrefix("Rollout from v1.0.0 to v1.1.0: Progressing"))

	// The app crashes during the soak.
	plane.Kubelet.Steer(dev.Namespace, kubelet.All(kubelet.Crash))
	dev.Expect(pod.Wait()).To(MatchError("exit status 1"))
	reconcile(dev, "rollout")
	dev.Expect(readiness("rollout")()).To(HavePrefix("False HealthCheckFailed"))

	plane.Kubelet.Steer(dev.Namespace, kubelet.All(kubelet.Healthy))
	dev.Await(claim.Ready)
	plane.Kubelet.Steer(rollout.Namespace, kubelet.All(kubelet.Healthy))
	repo.run(dev, "git", "revert", "--no-commit", strings.TrimPrefix(commit, "main@sha1:"))
	commit = repo.commit(dev, "Take v1.1.0 back")
	out, code = execute(system, binary, commandOfJob("v1.0.0")...)
	dev.Expect(code).To(BeZero())
	dev.Expect(out).To(ContainSubstring("to v1.1.0: Undone"))
	dev.Expect(dev.Await(claim.Ready).CatalogVersion).To(Equal("v1.0.0"))
	dev.Expect(dev.Object().Text("spec", "crossplane", "compositionUpdatePolicy")).To(Equal("Automatic"))
	reconcile(dev, "rollout")
	dev.Eventually(applied("rollout")).Should(Equal(commit))
}
