//go:build e2e && liqo

package peers

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var (
	// home runs Purlin, and consumes the others.
	home *cluster
	// milan is peered from the start.
	milan *cluster
	// startOhio starts a cluster that has Liqo and is not yet a peer.
	startOhio = sync.OnceValues(func() (*cluster, error) { return startCluster(context.Background(), "ohio", "america") })
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	if err := prepare(ctx); err != nil {
		log.Fatal(err)
	}
	home = &cluster{Plane: scenario.Start(controlplane.Config{Peers: true, WithoutLiqo: true}), id: "home", region: "home"}
	var homeErr, err error
	var wg sync.WaitGroup
	wg.Go(func() { homeErr = home.install(ctx) })
	milan, err = startCluster(ctx, "milan", "europe")
	wg.Wait()
	if err = errors.Join(homeErr, err); err == nil {
		err = milan.peer(ctx)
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

// newTenant gives a test a namespace at home.
func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Helper()
	n := scenario.NewTenant(t, home.Plane, namespace)
	n.Watch(offloadingKind)
	return n
}

// ohio returns the second remote cluster.
func ohio(t testing.TB) *cluster {
	t.Helper()
	c, err := startOhio()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}
