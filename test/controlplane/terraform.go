package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/standin/tofucontroller"
	"github.com/purlin-dev/purlin/test/tools"
)

// tofuWrapper lets a state backend that is configured for a pod work outside one, so that Terraform objects need no
// change for tests. Both controllers write the backend to this file, and run every command in its folder.
const tofuWrapper = `#!/bin/sh
if grep -Eqs 'in_cluster_config *= *true' backend_override.tf; then
	sed -Ei 's|(in_cluster_config *= *)true|\1false /* not in a pod */|' backend_override.tf
fi
if grep -qs 'not in a pod' backend_override.tf; then
	export KUBE_CONFIG_PATHS='%s'
fi
exec '%s' "$@"
`

const fluxNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}`

// RealTofuController reports whether planes run the real tofu-controller. Without RunnerPods it works on one
// object at a time, so an apply that a test blocks holds up every other object, and it needs no ServiceAccount.
func RealTofuController() bool { return os.Getenv("TOFU_CONTROLLER_BIN") != "" }

// InstallTerraform installs the Terraform CRD and starts its controller, on a plane that started without them.
func (p *Plane) InstallTerraform(ctx context.Context) error {
	if err := p.InstallTerraformCRD(ctx); err != nil {
		return err
	}
	return p.startTofuController(ctx)
}

// InstallTerraformCRD installs the Terraform CRD and starts no controller, for a caller that brings its own stand-in.
func (p *Plane) InstallTerraformCRD(ctx context.Context) error {
	return p.installLater(ctx, terraformCRDs)
}

// RequestReconcile asks the controller of a Terraform object, or of one of Flux's, for a pass now. On an object that
// has not changed, that is the drift check that its interval would bring.
func (p *Plane) RequestReconcile(ctx context.Context, o client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, time.Now().Format(time.RFC3339Nano))
	return p.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, patch), FieldOwner)
}

func (p *Plane) startTerraform(ctx context.Context) error {
	if p.config.WithoutTerraform {
		return nil
	}
	return p.startTofuController(ctx)
}

func (p *Plane) startTofuController(ctx context.Context) error {
	tofu, err := tools.Path(ctx, "tofu")
	if err != nil {
		return err
	}
	// The real controller prefers a program of this name to one named tofu.
	wrapper := p.path("bin", "terraform")
	if err := os.WriteFile(wrapper, fmt.Appendf(nil, tofuWrapper, p.Kubeconfig, tofu), 0o700); err != nil {
		return err
	}
	if RealTofuController() {
		return p.startRealTofuController(ctx)
	}

	log, err := p.standInLogger("tofu-controller")
	if err != nil {
		return err
	}
	env := p.baseEnv()
	if p.config.Node {
		mirror, err := tools.Providers(ctx)
		if err != nil {
			return err
		}
		env = append(env, "TF_CLI_CONFIG_FILE="+filepath.Join(mirror, tools.ProvidersConfig))
	}
	controller, err := tofucontroller.New(p.RESTConfig, tofucontroller.Options{Tofu: wrapper, Env: env, Dir: p.path("tmp"), Log: log})
	if err != nil {
		return err
	}
	p.runStandIn(log, controller.Run)
	return nil
}

func (p *Plane) startRealTofuController(ctx context.Context) error {
	if err := p.Apply(ctx, "", fluxNamespace); err != nil {
		return err
	}
	if RunnerPods() {
		if err := p.prepareRunnerPods(ctx); err != nil {
			return err
		}
		return p.runTofuManager(ctx, []string{"RUNNER_POD_IMAGE=" + runnerImage}, "--concurrent=16", callByName)
	}
	// The manager serves its own runner, on a fixed port. It would not notice that another one has taken it.
	const runner = "127.0.0.1:30000"
	if listening(runner)(ctx) == nil {
		return fmt.Errorf("cannot run a second real tofu-controller in one process: %s is taken", runner)
	}
	env := []string{"INSECURE_LOCAL_RUNNER=1", "PATH=" + p.path("bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
	if err := p.runTofuManager(ctx, env, "--concurrent=1"); err != nil {
		return err
	}
	return p.await(ctx, "tofu-controller's runner", listening(runner))
}

func (p *Plane) runTofuManager(ctx context.Context, env []string, args ...string) error {
	health := address(nextPort())
	env = append(env, "KUBECONFIG="+p.Kubeconfig, "RUNTIME_NAMESPACE=flux-system")
	args = append(args, "--http-retry=1", "--metrics-addr="+address(nextPort()), "--health-addr="+health)
	if _, err := p.run("tofu-controller", os.Getenv("TOFU_CONTROLLER_BIN"), env, args...); err != nil {
		return err
	}
	return p.await(ctx, "tofu-controller", answersOK(http.DefaultClient, "http://"+health+"/readyz"))
}
