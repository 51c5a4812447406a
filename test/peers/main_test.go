//go:build e2e && liqo

package peers

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var (
	// home runs Purlin, and consumes the others.
	home *cluster
	// milan, in Europe, and ohio, in America, are peered from the start.
	milan, ohio *cluster
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	if err := prepare(ctx); err != nil {
		log.Fatal(err)
	}
	home = &cluster{Plane: scenario.Start(controlplane.Config{Peers: true, WithoutLiqo: true}), id: "home", region: "home"}
	var starting errgroup.Group
	starting.Go(func() error { return home.install(ctx) })
	starting.Go(func() (err error) { milan, err = startCluster(ctx, "milan", "europe"); return err })
	starting.Go(func() (err error) { ohio, err = startCluster(ctx, "ohio", "america"); return err })
	err := starting.Wait()
	if err == nil {
		err = errors.Join(milan.peer(ctx), ohio.peer(ctx))
	}
	if err != nil {
		home.Stop()
		log.Fatal(err)
	}
	os.Exit(scenario.Run(m, home.Plane))
}

// prepare does what needs the network, and so must come before the plane.
func prepare(ctx context.Context) error {
	if controlplane.Isolated() {
		return nil
	}
	// The provider looks for liqoctl there.
	path := os.Getenv("LIQO_BIN") + string(os.PathListSeparator) + os.Getenv("PATH")
	if err := errors.Join(checkPrograms(), os.Setenv("PATH", path), controlplane.InstallNode(ctx)); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", serverBinary(), "../node/server")
	build.Env, build.Stderr = append(build.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func serverBinary() string { return scenario.Path("bin/peers-server") }

// newTenant gives a test a namespace at home, and ends it with a search of the peers' etcd.
func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Helper()
	n := scenario.NewTenant(t, home.Plane, namespace)
	n.Watch(offloadingKind)
	t.Cleanup(func() { expectNoStateOnPeers(t) })
	return n
}
