package cli_test

import (
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestPlatformScripts runs testdata/platform as TestScripts would. $REGISTRY is an empty one on loopback, and
// $PURLIN_ONLY a PATH without tofu or terraform.
func TestPlatformScripts(t *testing.T) {
	g := NewWithT(t)
	root, err := filepath.Abs("../..")
	g.Expect(err).NotTo(HaveOccurred())
	purlin, err := exec.LookPath("purlin")
	g.Expect(err).NotTo(HaveOccurred())
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/platform",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
			env.Defer(server.Close)
			env.Setenv("REGISTRY", strings.TrimPrefix(server.URL, "http://"))
			env.Setenv("ROOT", root)
			env.Setenv("PURLIN_ONLY", filepath.Dir(purlin))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for dir, commands := range map[string][]string{"package": {"package"}, "docs/reference": {"docgen", "catalog docs builtin"}} {
		t.Run(dir, func(t *testing.T) {
			g, out := NewWithT(t), t.TempDir()
			for _, command := range commands {
				text, err := exec.CommandContext(t.Context(), "purlin", append(strings.Fields(command), "--out", out)...).CombinedOutput()
				g.Expect(err).NotTo(HaveOccurred(), "%s", text)
			}

			fresh, stored := filesIn(g, out), filesIn(g, filepath.Join("../..", dir))
			for name, text := range fresh {
				g.Expect(stored[name] == text).To(BeTrue(), "%s/%s is stale; run make generate", dir, name)
			}
			for name := range stored {
				g.Expect(fresh[name]).NotTo(BeEmpty(), "%s/%s is not generated; remove it", dir, name)
			}
		})
	}
}

func filesIn(g Gomega, dir string) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		return err
	})).To(Succeed())
	return files
}
