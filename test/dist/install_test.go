//go:build e2e

package dist

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/tools"
)

func TestGoInstall(t *testing.T) {
	g := NewWithT(t)
	repository, modules := taggedRepository(t), t.TempDir()
	sh := newShell(t, fmt.Sprintf("[url %q]\ninsteadOf = https://%s\n", "file://"+repository, module))

	// The user's module cache is only read, as the proxy for every dependency. So the made-up tag never gets into it.
	proxy := filepath.Join(sh.run("go", "env", "GOMODCACHE"), "cache", "download")
	// The toolchain may itself have come from that cache, and cannot be fetched again.
	goCommand := filepath.Join(sh.run("go", "-C", tools.Root(), "env", "GOROOT"), "bin", "go")
	sh.env = append(sh.env, "GOMODCACHE="+modules, "GOPROXY=file://"+proxy, "GONOPROXY="+module, "GOSUMDB=off",
		"GOTOOLCHAIN=local", "GOFLAGS=-modcacherw", "CGO_ENABLED=0", "GOBIN="+sh.dir)
	sh.run(goCommand, "install", "-trimpath", "-ldflags=-s -w", module+"@"+tag)
	g.Expect(filepath.Join(proxy, module, "@v", tag+".zip")).NotTo(BeAnExistingFile())

	source := os.DirFS(filepath.Join(modules, module+"@"+tag, "examples"))
	g.Expect(os.CopyFS(filepath.Join(sh.dir, "examples"), source)).To(Succeed())
	g.Expect(os.RemoveAll(modules)).To(Succeed())
	g.Expect(os.RemoveAll(repository)).To(Succeed())
	expectWorks(t, sh.dir)
}
