package controlplane

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/tools"
)

// FunctionName is the name by which a Composition calls the plane's function.
const FunctionName = "function-purlin"

// Crossplane dials the endpoint in the active revision's status. Both objects are paused, so it pulls no image.
const functionPackage = `
apiVersion: pkg.crossplane.io/v1
kind: FunctionRevision
metadata:
  name: %[1]s-local
  labels: {pkg.crossplane.io/package: %[1]s}
  annotations: {crossplane.io/paused: "true"}
spec: {desiredState: Active, revision: 1, image: "example.invalid/%[1]s:v0.0.0"}
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: %[1]s
  annotations: {crossplane.io/paused: "true"}
spec: {package: "example.invalid/%[1]s:v0.0.0"}
`

// BuildPurlin builds a static binary into the checkout's bin folder and returns the path. Call it before Isolate, in case
// a module must be downloaded. After Isolate it only returns that path.
func BuildPurlin(ctx context.Context) (string, error) {
	path := filepath.Join(tools.Root(), "bin", "purlin")
	if Isolated() {
		return path, nil
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", path, ".")
	cmd.Dir, cmd.Env = tools.Root(), append(cmd.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build purlin: %w\n%s", err, out)
	}
	return path, nil
}

// A Function is the process that Crossplane calls.
type Function struct {
	plane    *Plane
	process  *process
	addr     string
	recorder *recorder
}

// Kill ends the function at once, as a crash would.
func (f *Function) Kill() { f.process.kill() }

// Start starts a killed function again and waits until it listens.
func (f *Function) Start(ctx context.Context) error {
	if err := f.process.start(); err != nil {
		return err
	}
	return f.plane.await(ctx, "the function", listening(f.addr))
}

// Calls returns how often Crossplane has called the function for a claim, and the latest of those calls.
// It panics without Config.Record, because a count of zero would look like a quiet claim.
func (f *Function) Calls(namespace, name string) (int, Call) {
	if f.recorder == nil {
		panic("controlplane: Function.Calls needs Config.Record")
	}
	return f.recorder.calls(types.NamespacedName{Namespace: namespace, Name: name})
}

// Intercept calls hook with each of a claim's calls, after the function has answered and before Crossplane hears it,
// until stop. What the hook changes in the cluster makes that answer a stale one. It needs Config.Record.
func (f *Function) Intercept(namespace, name string, hook func(Call)) (stop func()) {
	claim := types.NamespacedName{Namespace: namespace, Name: name}
	f.recorder.hooks.Store(claim, hook)
	return func() { f.recorder.hooks.Delete(claim) }
}

func (p *Plane) startFunction(ctx context.Context) (err error) {
	if p.config.Function == "" {
		return nil
	}
	f := &Function{plane: p, addr: address(nextPort())}
	args := []string{"serve", "--tls-certs-dir", p.path("certs"), "--address", f.addr, "--metrics-address", ""}
	if p.config.Debug {
		args = append(args, "--debug")
	}
	if f.process, err = p.run("function", p.config.Function, nil, args...); err != nil {
		return err
	}
	if err := p.await(ctx, "the function", listening(f.addr)); err != nil {
		return err
	}
	endpoint := f.addr
	if p.config.Record {
		endpoint = address(nextPort())
		if f.recorder, err = p.startRecorder(endpoint, f.addr); err != nil {
			return fmt.Errorf("cannot start the recorder: %w", err)
		}
	}
	p.Function = f
	return p.registerFunction(ctx, FunctionName, endpoint)
}

// AddFunction runs another project's function until Stop, for Compositions to call by name. It must take the
// flags that Crossplane's function template has.
func (p *Plane) AddFunction(ctx context.Context, name, path string) error {
	addr := address(nextPort())
	if err := p.Run(name, path, "--tls-certs-dir", p.path("certs"), "--address", addr); err != nil {
		return err
	}
	if err := p.await(ctx, name, listening(addr)); err != nil {
		return err
	}
	return p.registerFunction(ctx, name, addr)
}

// Run runs another project's program as the plane's administrator, until Stop.
func (p *Plane) Run(name, path string, args ...string) error {
	_, err := p.run(name, path, []string{"KUBECONFIG=" + p.Kubeconfig}, args...)
	return err
}

func (p *Plane) registerFunction(ctx context.Context, name, endpoint string) error {
	objects, err := decode(fmt.Sprintf(functionPackage, name))
	if err != nil {
		return err
	}
	if err := p.apply(ctx, objects...); err != nil {
		return err
	}
	status := fmt.Appendf(nil, `{"status":{"endpoint":%q,"capabilities":["composition"]}}`, endpoint)
	if err := p.Client.Status().Patch(ctx, objects[0], client.RawPatch(types.MergePatchType, status)); err != nil {
		return fmt.Errorf("cannot register the function: %w", err)
	}
	return nil
}
