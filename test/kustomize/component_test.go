//go:build e2e

package kustomize

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purlin-dev/purlin/internal/cli"
	"github.com/purlin-dev/purlin/test/tools"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"purlin": func() { os.Exit(cli.Main()) }})
}

func TestComponent(t *testing.T) {
	kustomize, err := tools.Path(t.Context(), "kustomize")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", tools.Root())
			env.Setenv("PATH", env.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(kustomize))
			return nil
		},
	})
}
