//go:build e2e

package main

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDemo(t *testing.T) {
	g := NewWithT(t)
	out, err := exec.CommandContext(t.Context(), "go", "run", ".", "--exit").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	g.Expect(string(out)).To(MatchRegexp(`(?s)app is waiting: infra.assets .*all 3 nodes are ready` +
		`.*app is held at ghcr.io/acme/hello:1.4.0: infra.assets .*all 3 nodes are ready`))
}
