//go:build e2e

package manual

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/docs/page"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
	"github.com/purlin-dev/purlin/test/tools"
)

// patience bounds a command that has no limit of its own.
const patience = 10 * time.Minute

// programs are those that the pages call, besides purlin.
var programs = []string{"kubectl", "jq", "tofu"}

// standInModules comes before each script, so that a packaged catalog needs no cloud.
const standInModules = `purlin() {
	if [ "$1" = package ] && [ "$2" = --catalog ]; then set -- "$@" --modules "purlin-modules=$STAND_IN_MODULES"; fi
	command purlin "$@"
}
`

// standInFunction makes the plane's process pass for the Function that the pages install. It stays paused.
const standInFunction = `
kubectl patch function function-purlin --type merge -p '{"spec":{"package":"registry.example.com/platform/function-purlin:v1.0.0"}}'
kubectl patch function function-purlin --type merge --subresource status \
	-p '{"status":{"conditions":[{"type":"Healthy","status":"True","reason":"StandIn","lastTransitionTime":"2000-01-01T00:00:00Z"}]}}'`

var purlin string

func TestMain(m *testing.M) {
	var err error
	if purlin, err = controlplane.BuildPurlin(context.Background()); err != nil {
		log.Fatal(err)
	}
	controlplane.Isolate(append(programs, controlplane.FluxPrograms...)...)
	os.Exit(m.Run())
}

func TestPagesOnAnInstalledCluster(t *testing.T) {
	c := start(t, controlplane.Config{Flux: true})
	installed := examples(t)
	for _, run := range page.RunsOf(page.Install) {
		c.follow(t, installed, run)
	}
	for _, run := range page.RunsOf(page.Installed) {
		t.Run(filepath.Base(run.Page), func(t *testing.T) {
			dir := t.TempDir()
			NewWithT(t).Expect(os.CopyFS(dir, os.DirFS(installed))).To(Succeed())
			c.follow(t, dir, run)
		})
	}
}

func TestPagesOnAnEmptyCluster(t *testing.T) {
	for _, run := range page.RunsOf(page.Empty) {
		t.Run(filepath.Base(run.Page), func(t *testing.T) {
			start(t, controlplane.Config{WithoutTerraform: true, WithoutLiqo: true}).follow(t, examples(t), run)
		})
	}
}

// examples returns a folder that has a copy of them.
func examples(t *testing.T) string {
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(scenario.Path("examples")))).To(Succeed())
	return dir
}

// A cluster is the environment in which commands reach a plane as its administrator.
type cluster struct{ env []string }

// start starts a plane on which Purlin is not installed, until the test ends.
func start(t *testing.T, config controlplane.Config) cluster {
	g := NewWithT(t)
	config.Function, config.Registry = purlin, true
	config.Manifests = []string{scenario.Path("test/platform/testdata/composite-role.yaml")}
	plane, err := controlplane.Start(t.Context(), config)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		defer plane.Stop()
		g.Expect(plane.Err()).To(Succeed())
	})
	g.Expect(os.MkdirAll(filepath.Join(plane.Dir, "xpkg"), 0o700)).To(Succeed()) // Crossplane does not make its package cache.

	path := []string{filepath.Dir(purlin)}
	for _, name := range programs {
		program, err := tools.Path(t.Context(), name)
		g.Expect(err).NotTo(HaveOccurred())
		path = append(path, filepath.Dir(program))
	}
	c := cluster{env: append(plane.Env(), "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"),
		"STAND_IN_MODULES="+standin.Modules(), "TESTDATA="+scenario.Path("test/manual/testdata"))}
	c.run(t, plane.Dir, standInFunction)
	return c
}

// follow does in a folder what a row's page tells its reader to do.
func (c cluster) follow(t *testing.T, dir string, run page.Run) {
	g := NewWithT(t)
	steps, err := run.Steps()
	g.Expect(err).NotTo(HaveOccurred())
	c.run(t, dir, run.Given)
	for _, step := range steps {
		g.Expect(step.Save(dir)).To(Succeed())
		if step.File == "" {
			out := c.run(t, dir, step.Text)
			g.Expect(out).NotTo(ContainSubstring("No resources found"), "a command that lists must find something")
			g.Expect(page.Match(out, step.Output)).To(Succeed())
		}
	}
}

// run returns all that a script prints. Any command that fails ends the test, also in a pipe.
func (c cluster) run(t *testing.T, dir, script string) string {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", standInModules+script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, c.env, time.Minute
	out, err := cmd.CombinedOutput()
	t.Logf("\n%s\n--\n%s", strings.TrimSpace(script), out)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(out)
}
