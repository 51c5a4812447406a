package controlplane

import (
	"context"
	"net/http"
	"os"
)

// startFlux runs Flux's controllers as the administrator, much as a default Flux installation does.
func (p *Plane) startFlux(ctx context.Context) error {
	if !p.config.Flux {
		return nil
	}
	if err := p.Apply(ctx, "", fluxNamespace); err != nil {
		return err
	}
	if err := os.Mkdir(p.path("storage"), 0o700); err != nil {
		return err
	}
	storage := address(nextPort())
	for name, args := range map[string][]string{
		"source-controller": {
			"--storage-path=" + p.path("storage"), "--storage-addr=" + storage, "--storage-adv-addr=" + storage,
			"--watch-label-selector=!" + shardLabel,
		},
		"kustomize-controller": {"--requeue-dependency=2s"},
	} {
		health := address(nextPort())
		args = append(args, "--metrics-addr="+address(nextPort()), "--health-addr="+health)
		if _, err := p.runTool(ctx, name, []string{"KUBECONFIG=" + p.Kubeconfig, "RUNTIME_NAMESPACE=flux-system"}, args...); err != nil {
			return err
		}
		if err := p.await(ctx, name, answersOK(http.DefaultClient, "http://"+health+"/readyz")); err != nil {
			return err
		}
	}
	return nil
}
