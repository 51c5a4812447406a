//go:build e2e

package node

import (
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/docs/page"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
)

// Two names differ from the page's: the site's team-a is not in the environment local, and its node can pull only from
// the site's registry.
func TestFirstClaimOpensInABrowser(t *testing.T) {
	n := newTenant(t, "1-first")
	n.Expect(cluster.PushServers(t.Context())).To(Succeed())
	image, err := cluster.PushGitea(t.Context(), site.NewGitea)
	n.Expect(err).NotTo(HaveOccurred())
	here := strings.NewReplacer("docker.gitea.com/gitea:"+site.NewGitea+"-rootless", image, "team-a", n.Namespace)

	const example = "examples/forge/claim.yaml"
	text, err := os.ReadFile(scenario.Path(example))
	n.Expect(err).NotTo(HaveOccurred())
	runs := page.RunsOf(page.FirstClaim)
	n.Expect(runs).To(HaveLen(1))
	steps, err := runs[0].Steps()
	n.Expect(err).NotTo(HaveOccurred())
	var script string
	for _, step := range steps {
		if step.File == "" {
			script = here.Replace(step.Text)
		}
	}

	// The last command forwards a port until it is ended.
	cmd := cluster.Command(t.Context(), script)
	cmd.Dir = folder(n, map[string]string{example: here.Replace(string(text))})
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	n.Expect(cmd.Start()).To(Succeed())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })

	n.Eventually(func() (string, error) {
		select {
		case err := <-ended:
			return "", StopTrying("the page's commands ended").Wrap(err)
		default:
			return get("http://localhost:3000")
		}
	}).Should(ContainSubstring("Gitea"))
}
