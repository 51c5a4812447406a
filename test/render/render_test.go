//go:build e2e

package render

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/site"
	"github.com/purlin-dev/purlin/test/tools"
)

var purlin string

func TestMain(m *testing.M) {
	var err error
	if purlin, err = controlplane.BuildPurlin(context.Background()); err != nil {
		log.Fatal(err)
	}
	controlplane.Isolate("crossplane-cli")
	os.Exit(m.Run())
}

func TestTheManualsCommandsRenderAClaim(t *testing.T) {
	g := NewWithT(t)
	cli, err := tools.Path(t.Context(), "crossplane-cli")
	g.Expect(err).NotTo(HaveOccurred())
	engine, err := tools.Path(t.Context(), "crossplane")
	g.Expect(err).NotTo(HaveOccurred())
	commands, err := site.Commands("pull-requests.md", "Preview with Crossplane's command line")
	g.Expect(err).NotTo(HaveOccurred())

	// There is no Docker here. The trap ends the function if a command fails.
	setup := fmt.Sprintf("crossplane() { %q \"$@\" --crossplane-binary %q; }\ntrap 'kill $! 2>/dev/null || true' EXIT\n", cli, engine)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", setup+commands[0])
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "PATH=" + filepath.Dir(purlin), "AWS_EC2_METADATA_DISABLED=true"}
	g.Expect(os.Symlink(filepath.Join(tools.Root(), "examples"), filepath.Join(cmd.Dir, "examples"))).To(Succeed())

	out, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	g.Expect(string(out)).To(And(
		ContainSubstring("\nkind: Terraform\n"), ContainSubstring("name: hello-assets-"),
		ContainSubstring("app is waiting: infra.assets"), Not(ContainSubstring("\nkind: Deployment\n")),
	))
}
