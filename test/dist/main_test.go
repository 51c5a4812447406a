//go:build e2e

package dist

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/tools"
)

const (
	module = "github.com/purlin-dev/purlin"
	tag    = "v0.7.3"
)

// A shell runs programs in one folder, with some variables added to the test's own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// newShell starts in an empty folder. Its Git reads only the given configuration, and reaches only local repositories.
func newShell(t *testing.T, gitConfig string) shell {
	config := filepath.Join(t.TempDir(), "gitconfig")
	NewWithT(t).Expect(os.WriteFile(config, []byte("[user]\nname = Test\nemail = test@example.com\n"+gitConfig), 0o600)).To(Succeed())
	return shell{t, t.TempDir(), []string{
		"GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"MAKEFLAGS=", // Or else the variables of a `make e2e VERSION=...` would reach the make that is tested.
	}}
}

func (s shell) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// run returns what a program printed on its standard output. The program must succeed.
func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	NewWithT(s.t).Expect(err).NotTo(HaveOccurred(), "%s\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

// taggedRepository returns a bare repository with one tagged commit: the checkout as it is now, less what Git ignores.
// The module cache then holds all that it takes to build that commit.
func taggedRepository(t *testing.T) string {
	sh := newShell(t, "")
	repository := sh.dir
	sh.run("git", "init", "--bare", "--initial-branch", "main")
	sh.dir = tools.Root()
	sh.run("go", "mod", "download")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message", "Release"}, {"tag", tag}} {
		sh.run("git", append([]string{"--git-dir", repository, "--work-tree", "."}, args...)...)
	}
	return repository
}
