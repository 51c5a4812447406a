package controlplane

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

// installCrossplane installs Crossplane's own chart with Helm, so that it and its RBAC manager run in pods.
// Only the image differs from a release: it holds the pinned source, built here.
func (p *Plane) installCrossplane(ctx context.Context) error {
	if !p.config.Node {
		return nil
	}
	source, err := tools.SourceDir(ctx, "crossplane")
	if err != nil {
		return err
	}
	binary, err := tools.Path(ctx, "crossplane")
	if err != nil {
		return err
	}
	helm, err := tools.Path(ctx, "helm")
	if err != nil {
		return err
	}
	const repository = Registry + "/crossplane"
	tag := source[strings.LastIndex(source, "@")+1:]
	if err := p.Push(ctx, repository+":"+tag, v1.Config{Entrypoint: []string{"crossplane"}, User: "65532"},
		images.Copy(binary, "/usr/local/bin/crossplane"),
		images.Copy(filepath.Join(source, "cluster/crds"), "/crds"),
		images.Copy(filepath.Join(source, "cluster/webhookconfigurations"), "/webhookconfigurations"),
	); err != nil {
		return err
	}
	install := exec.CommandContext(ctx, helm, "upgrade", "--install", "crossplane", filepath.Join(source, "cluster/charts/crossplane"),
		"--namespace=crossplane-system", "--create-namespace", "--wait", "--timeout="+startTimeout.String(),
		"--set=image.repository="+repository, "--set=image.tag="+tag)
	install.Env = p.Env()
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot install Crossplane's chart: %w\n%s", err, out)
	}
	return nil
}
