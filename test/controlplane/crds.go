package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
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
	var wanted []string
	if !p.config.WithoutTerraform {
		wanted = append(wanted, terraformCRDs...)
	}
	if !p.config.WithoutLiqo {
		wanted = append(wanted, liqoCRDs...)
	}
	files, err := p.config.crdFiles(wanted)
	if err != nil {
		return err
	}
	return p.installFiles(ctx, append(patterns, files...)...)
}

// InstallLiqo installs Liqo's CRDs on a plane that started without them. Nothing acts on their objects.
func (p *Plane) InstallLiqo(ctx context.Context) error { return p.installLater(ctx, liqoCRDs) }

func (p *Plane) installLater(ctx context.Context, names []string) error {
	files, err := p.config.crdFiles(names)
	if err != nil {
		return err
	}
	return p.InstallCRDs(ctx, files...)
}

// InstallCRDs installs CRDs, from files or patterns for them, on a running plane, and sees that Crossplane finds them.
// It drops its cache of schemas when a CRD changes, but the API server publishes a schema a moment later, and a
// function that asks in between has its absence cached. So each CRD is changed once more after that.
func (p *Plane) InstallCRDs(ctx context.Context, patterns ...string) error {
	crds, err := decodeFiles(patterns...)
	if err := errors.Join(err, p.installFiles(ctx, patterns...)); err != nil {
		return err
	}
	touch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"test.purlin.dev/published":%q}}}`, rand.Text()))
	for _, crd := range crds {
		if err := p.await(ctx, "the schema of "+crd.GetName(), func(context.Context) error { return p.published(crd.Object) }); err != nil {
			return err
		}
		if err := p.Client.Patch(ctx, crd, touch); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plane) published(crd resource.Object) error {
	server, err := discovery.NewDiscoveryClientForConfig(p.RESTConfig)
	if err != nil {
		return err
	}
	version := schema.GroupVersion{Group: crd.Text("spec", "group"), Version: crd.List("spec", "versions")[0].Text("name")}
	spec, err := openapi3.NewRoot(server.OpenAPIV3()).GVSpec(version)
	if err == nil && spec.Paths.Paths["/apis/"+version.String()+"/"+crd.Text("spec", "names", "plural")] == nil {
		return errors.New("its group's schema lacks it")
	}
	return err
}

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

// The files of tofu-controller's and Liqo's CRDs, by the names that those projects give them.
var (
	terraformCRDs = []string{"infra.contrib.fluxcd.io_terraforms.yaml"}
	liqoCRDs      = []string{"core.liqo.io_foreignclusters.yaml", "offloading.liqo.io_namespaceoffloadings.yaml", "offloading.liqo.io_virtualnodes.yaml"}
)

var realCRDs = tools.Upstream{
	Variable: "PURLIN_CRDS", Default: "crds",
	Contents: "a folder with the CRDs from the repositories of tofu-controller and Liqo, as CONTRIBUTING.md shows",
}

// crdFiles returns the paths of some of those CRDs. A test never falls back to the
// stand-ins: against them, an object with a misspelt field would pass.
func (c Config) crdFiles(names []string) (paths []string, err error) {
	dir := filepath.Join(tools.Root(), "test", "controlplane", "crds")
	if !c.StandInCRDs && len(names) > 0 {
		if dir, err = realCRDs.Path(names...); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths, nil
}
