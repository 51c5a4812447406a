//go:build e2e

package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/purlin-dev/purlin/test/site"
)

// The test stays on the host's network, as a browser does.
func TestDemo(t *testing.T) {
	g := NewWithT(t)
	binary, out := filepath.Join(t.TempDir(), "demo"), gbytes.NewBuffer()
	g.Expect(exec.CommandContext(t.Context(), "go", "build", "-o", binary, ".").CombinedOutput()).To(BeEmpty())
	picture := filepath.Join(t.TempDir(), "rollout.svg")
	demo := exec.CommandContext(t.Context(), binary, "-picture", picture)
	demo.Stdout, demo.Stderr = out, out
	demo.Cancel = func() error { return demo.Process.Signal(os.Interrupt) }
	g.Expect(demo.Start()).To(Succeed())
	ended := make(chan error, 1)
	go func() {
		err := demo.Wait()
		_ = out.Close()
		ended <- err
	}()

	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+\n`)
	g.Eventually(out, 30*time.Minute, time.Second).Should(gbytes.Say(address.String()))
	g.Expect(string(out.Contents())).To(MatchRegexp(`(?s)app +Waiting.*gitea in team-a: Ready.*Releasing.*app +Held.*gitea in team-a: Ready`))
	expectMigrationFirst(g, observedIn(g, picture))

	url := address.Find(out.Contents())
	g.Eventually(func() (string, error) {
		rsp, err := http.Get(string(url[:len(url)-1]) + "/api/v1/version")
		if err != nil {
			return "", err
		}
		defer rsp.Body.Close()
		body, err := io.ReadAll(rsp.Body)
		return string(body), err
	}, time.Minute).Should(ContainSubstring(site.NewGitea))

	g.Expect(demo.Process.Signal(os.Interrupt)).To(Succeed())
	g.Eventually(ended, time.Minute).Should(Receive(Succeed()))
}
