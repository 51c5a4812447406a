//go:build e2e && liqo

package peers

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

const (
	region = "topology.kubernetes.io/region"
	// acme takes the place of ghcr.io/acme in the examples.
	acme = controlplane.Registry + "/acme"
)

// daemons are the programs of Liqo that run in pods.
var daemons = []string{"liqo-controller-manager", "webhook", "crd-replicator", "virtual-kubelet"}

// values turns off whatever calls out, needs a tunnel or is not used, and sets the policies that the manual asks for.
const values = `
tag: v1.2.0
telemetry: {enabled: false}
metricAgent: {enabled: false}
proxy: {enabled: false}
networking: {enabled: false, gateway: {mssclamp: {enabled: false}}}
offloading: {reflection: {secret: {type: AllowList}, configmap: {type: AllowList}}}
controllerManager: {image: {name: REGISTRY/liqo-controller-manager}}
webhook: {image: {name: REGISTRY/webhook}}
crdReplicator: {image: {name: REGISTRY/crd-replicator}}
virtualKubelet: {image: {name: REGISTRY/virtual-kubelet}}
discovery: {config: {clusterID: %q, clusterLabels: {` + region + `: %q}}}
apiServer: {address: %q}
ipam: {podCIDR: %q, serviceCIDR: %q}
`

// servers are images of test/node/server, with what each has in its environment.
var servers = map[string]string{
	"thumbs:0.9.0": "VERSION=0.9.0",
	"edge:3.1.0":   "VERSION=3.1.0",
	"edge:3.2.0":   "VERSION=3.2.0",
	"edge:broken":  "FAIL=cannot open the ledger",
}

// A cluster is a plane with Liqo.
type cluster struct {
	*controlplane.Plane
	id, region string
}

func program(name string) string { return filepath.Join(os.Getenv("LIQO_BIN"), name) }

func checkPrograms() error {
	paths := []string{filepath.Join(os.Getenv("LIQO_CHART"), "Chart.yaml"), program("liqoctl")}
	for _, name := range daemons {
		paths = append(paths, program(name))
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
			return fmt.Errorf("cannot find %s: set LIQO_BIN and LIQO_CHART to absolute paths, as CONTRIBUTING.md shows", path)
		}
	}
	return nil
}

func startCluster(ctx context.Context, id, region string) (*cluster, error) {
	plane, err := home.StartPeer(ctx)
	if err != nil {
		return nil, err
	}
	c := &cluster{Plane: plane, id: id, region: region}
	return c, c.install(ctx)
}

// install pushes the images, and installs Liqo's chart.
func (c *cluster) install(ctx context.Context) error {
	base, baseErr := images.Base(ctx)
	helm, err := tools.Path(ctx, "helm")
	if err = errors.Join(baseErr, err); err != nil {
		return err
	}
	for _, name := range daemons {
		err = errors.Join(err, c.Push(ctx, controlplane.Registry+"/"+name+":v1.2.0", v1.Config{}, base, images.Copy(program(name), "/usr/bin/"+name)))
	}
	for name, env := range servers {
		config := v1.Config{Entrypoint: []string{"thumbs"}, User: "1000", Env: []string{env}}
		err = errors.Join(err, c.Push(ctx, acme+"/"+name, config, images.Copy(serverBinary(), "/usr/bin/thumbs")))
	}
	file := filepath.Join(c.Dir, "liqo.yaml")
	text := fmt.Appendf(nil, strings.ReplaceAll(values, "REGISTRY", controlplane.Registry), c.id, c.region, c.APIServer(), c.PodRange(), c.ServiceRange())
	if err = errors.Join(err, os.WriteFile(file, text, 0o600)); err != nil {
		return err
	}
	if err := c.run(ctx, helm, "install", "liqo", os.Getenv("LIQO_CHART"), "--namespace=liqo", "--create-namespace", "--values="+file, "--wait"); err != nil || c != home {
		return err
	}
	return c.InstallCRDs(ctx, filepath.Join(os.Getenv("LIQO_CHART"), "charts/liqo-crds/crds/offloading.liqo.io_namespaceoffloadings.yaml"))
}

// peer makes the cluster a virtual node at home.
func (c *cluster) peer(ctx context.Context) error {
	return home.run(ctx, program("liqoctl"), "peer", "--remote-kubeconfig="+c.Kubeconfig, "--networking-disabled", "--timeout=4m")
}

func (c *cluster) unpeer(ctx context.Context) error {
	return home.run(ctx, program("liqoctl"), "unpeer", "--remote-kubeconfig="+c.Kubeconfig, "--skip-confirm", "--timeout=4m")
}

// run runs a command as the cluster's administrator.
func (c *cluster) run(ctx context.Context, path string, args ...string) error {
	log.Printf("%s: %s %s", c.id, filepath.Base(path), args[0])
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = c.Env()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %s %s: %w\n%s", c.id, filepath.Base(path), args[0], err, out)
	}
	return nil
}
