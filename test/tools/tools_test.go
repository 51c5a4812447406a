package tools

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

func TestPath(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"tofu", "crossplane"} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(bin, name), nil, 0o700)).To(Succeed())
	}
	t.Setenv("PATH", bin)
	t.Setenv("PURLIN_CACHE", t.TempDir())

	cases := map[string]struct{ name, path, err string }{
		"a program on PATH wins":             {name: "tofu", path: filepath.Join(bin, "tofu")},
		"a crossplane on PATH is not taken":  {name: "crossplane", err: "cannot build crossplane"},
		"a missing micromamba is explained":  {name: "etcd", err: "micromamba is not on PATH"},
		"an unknown name lists the programs": {name: "etdc", err: "choose from actionlint, coredns, "},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			path, err := Path(t.Context(), tc.name)
			if tc.err != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.err)))
				return
			}
			g.Expect(path, err).To(Equal(tc.path))
		})
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PURLIN_CACHE", t.TempDir())

	_, err := cached("x", "v1", func(dir string) error { return errors.Join(os.Mkdir(dir, 0o700), errors.New("interrupted")) })
	g.Expect(err).To(MatchError("interrupted"))

	var installs atomic.Int32
	var callers errgroup.Group
	for _, pins := range []string{"v1", "v1", "v1", "v1", "v2", "v2"} {
		callers.Go(func() error {
			_, err := cached("x", pins, func(dir string) error {
				installs.Add(1)
				return os.Mkdir(dir, 0o700)
			})
			return err
		})
	}
	g.Expect(callers.Wait()).To(Succeed())
	g.Expect(installs.Load()).To(BeEquivalentTo(2))
}
