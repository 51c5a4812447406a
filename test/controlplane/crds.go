package controlplane

import (
	"context"
	"os"
	"path/filepath"

	"github.com/purlin-dev/purlin/test/tools"
)

func (p *Plane) installCRDs(ctx context.Context) error {
	var patterns []string
	for _, tool := range []struct{ name, pattern string }{
		{"crossplane", "cluster/crds/*.yaml"},
		{"source-controller", "config/crd/bases/*.yaml"},
		{"kustomize-controller", "config/crd/bases/*.yaml"},
	} {
		dir, err := tools.SourceDir(ctx, tool.name)
		if err != nil {
			return err
		}
		patterns = append(patterns, filepath.Join(dir, tool.pattern))
	}
	if !p.config.WithoutTerraform {
		patterns = append(patterns, terraformCRD())
	}
	if !p.config.WithoutLiqo {
		patterns = append(patterns, liqoCRDs())
	}
	return p.installFiles(ctx, patterns...)
}

// InstallLiqo installs Liqo's CRDs on a plane that started without them. Nothing acts on their objects.
func (p *Plane) InstallLiqo(ctx context.Context) error { return p.installFiles(ctx, liqoCRDs()) }

func (p *Plane) installFiles(ctx context.Context, patterns ...string) error {
	objects, err := decodeFiles(patterns...)
	if err != nil {
		return err
	}
	if err := p.apply(ctx, objects...); err != nil {
		return err
	}
	return p.awaitUsable(ctx, objects)
}

func terraformCRD() string { return filepath.Join(crdDir(), "infra.contrib.fluxcd.io*.yaml") }
func liqoCRDs() string     { return filepath.Join(crdDir(), "*liqo.io*.yaml") }

// crdDir returns the folder of tofu-controller's and Liqo's CRDs. Neither project has a Go module to read them from,
// so the real ones are used where they lie beside the checkout, and otherwise stand-ins that accept any field.
func crdDir() string {
	upstream := filepath.Join(tools.Root(), "..", "shared", "upstream", "crds")
	if _, err := os.Stat(upstream); err == nil {
		return upstream
	}
	return filepath.Join(tools.Root(), "test", "controlplane", "crds")
}
