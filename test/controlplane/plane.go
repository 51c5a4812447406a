package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/purlin-dev/purlin/test/standin"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

// Config says what a plane runs. The zero value is a plane with no function.
type Config struct {
	// Function is the path of the function's binary. Compositions call it by FunctionName.
	Function string
	// Record puts a recording proxy between Crossplane and the function; see Function.Calls.
	Record bool
	// Manifests are YAML files, or patterns for them, to install: XRDs, Compositions, ClusterRoles, policies.
	Manifests []string
	// Node runs a real node in place of the stand-in kubelet, and Crossplane on it from its chart. The caller then
	// installs Purlin as a user would, and leaves Function and Manifests out. See InstallNode.
	Node bool
	// Peers runs a real node in place of the stand-in kubelet, and lets StartPeer join other clusters to this one.
	// Crossplane and the function stay processes. See InstallNode.
	Peers bool
	// Flux runs the real source-controller and kustomize-controller. Their CRDs are installed either way.
	Flux bool
	// Registry serves the Registry on a plane that has no node. One plane of a process at a time can have it.
	Registry bool
	// WithoutTerraform leaves out the Terraform CRD and its controller, until InstallTerraform.
	WithoutTerraform bool
	// WithoutLiqo leaves out Liqo's CRDs, until InstallLiqo.
	WithoutLiqo bool
	// StandInCRDs installs CRDs that accept any field in place of tofu-controller's and Liqo's. It is not for tests.
	StandInCRDs bool
	// Expose lets the kubeconfig work from outside the network namespace too. One plane of a process can have it.
	Expose bool
	// CrossplaneFlags are added to those that Crossplane needs to run here.
	CrossplaneFlags []string
	// MemoryLimit is each program's GOMEMLIMIT, if not 1GiB. From about 200 claims, that would keep the API server collecting garbage.
	MemoryLimit string
	// Debug turns on the debug logs of the function and Crossplane.
	Debug bool
}

// A Plane is a running control plane. Its methods may be called concurrently.
type Plane struct {
	// Client, RESTConfig and Kubeconfig (a path) are the administrator's. Client reads from no cache.
	Client     client.WithWatch
	RESTConfig *rest.Config
	Kubeconfig string
	// Etcd is the URL of the API server's store.
	Etcd string
	// Dir holds the plane's files, with each program's log under logs/.
	Dir string
	// Function is nil unless Config names one.
	Function *Function
	// Kubelet steers pods and adds nodes. It is nil with Config.Node or Config.Peers.
	Kubelet *kubelet.Kubelet
	// Cloud steers the stand-in Terraform modules and tells what they did.
	Cloud *standin.Cloud
	// CA signs the certificate of every server on the plane, and HTTP is a client that trusts it. HTTP needs a node.
	CA   []byte
	HTTP *http.Client

	config    Config
	network   network
	artifacts *artifactServer

	mu        sync.Mutex
	processes []*process
	cleanups  []func()
	peers     network // How many have been started.
}

// Start starts a plane and waits until it can compose. The context bounds only that wait.
func Start(ctx context.Context, config Config) (*Plane, error) {
	if !Isolated() {
		return nil, errors.New("cannot start a control plane on the host's network: call controlplane.Isolate first")
	}
	ctrllog.SetLogger(logr.Discard()) // Unless the caller has set one, controller-runtime would print a stack trace.

	p := &Plane{config: config}
	return p.start(ctx,
		p.makeFolders,
		p.writeCertificates,
		p.startAPIServer,
		p.installCRDs,
		p.startNode,
		p.startLoopbackRegistry,
		p.startFunction,
		p.startCrossplane,
		// The garbage collector looks for new kinds only every 30 s, so it starts once the XRDs are established.
		p.startControllers,
		p.startArtifactServer,
		p.startPinFetcher,
		p.startTerraform,
		p.startFlux,
		p.startKubelet,
		p.awaitControllers,
		p.installCrossplane,
	)
}

func (p *Plane) start(ctx context.Context, steps ...func(context.Context) error) (_ *Plane, err error) {
	if p.Dir, err = os.MkdirTemp("", "plane-"); err != nil {
		return nil, fmt.Errorf("cannot start the control plane: %w", err)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			p.Stop()
			return nil, fmt.Errorf("cannot start the control plane: %w", err)
		}
	}
	return p, nil
}

// Stop ends every process of the plane and removes its folder, unless PURLIN_KEEP is set.
func (p *Plane) Stop() {
	p.mu.Lock()
	cleanups := p.cleanups
	p.cleanups = nil
	p.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	if os.Getenv(keepEnv) != "" {
		fmt.Fprintln(os.Stderr, "the control plane's logs are in", p.path("logs"))
		return
	}
	_ = os.RemoveAll(p.Dir)
}

func (p *Plane) onStop(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

func (p *Plane) path(elem ...string) string { return filepath.Join(p.Dir, filepath.Join(elem...)) }

func (p *Plane) makeFolders(context.Context) (err error) {
	for _, name := range []string{"bin", "certs", "home", "logs", "tmp"} {
		if err := os.Mkdir(p.path(name), 0o700); err != nil {
			return err
		}
	}
	p.Cloud, err = standin.NewCloud(p.path("home"))
	return err
}

// standInLogger returns a logger whose lines appear in Logs under name, as a real program's would.
func (p *Plane) standInLogger(name string) (logr.Logger, error) {
	file, err := os.Create(p.logPath(name))
	if err != nil {
		return logr.Logger{}, err
	}
	p.onStop(func() { _ = file.Close() })
	return funcr.New(func(prefix, args string) { fmt.Fprintln(file, prefix, args) }, funcr.Options{LogTimestamp: true}), nil
}

// runStandIn runs a stand-in in this process until Stop.
func (p *Plane) runStandIn(log logr.Logger, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(ctx); err != nil {
			log.Error(err, "The stand-in stopped")
		}
	}()
	p.onStop(func() { cancel(); <-done })
}

func (p *Plane) startKubelet(ctx context.Context) error {
	if p.config.Node || p.config.Peers {
		return nil
	}
	log, err := p.standInLogger("kubelet")
	if err != nil {
		return err
	}
	if p.Kubelet, err = kubelet.New(p.RESTConfig, log); err != nil {
		return err
	}
	p.runStandIn(log, p.Kubelet.Run)
	return p.Kubelet.AddNode(ctx, kubelet.LocalNode, nil)
}
