package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/purlin-dev/purlin/test/bench/internal/workload"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var (
	//go:embed peers/templating.yaml
	templatingComposition string
	//go:embed peers/templating.yaml.tmpl
	templatingTemplate string
	//go:embed peers/kro.yaml
	kroDefinition string
)

// A composer turns a claim into an app and the bucket that it waits for.
type composer struct {
	name   string
	config controlplane.Config
	// install adds to a running plane what config cannot.
	install func(context.Context, *controlplane.Plane) error
	// programs are the files that it runs, besides Crossplane.
	programs []string
	// period is the longest pause that it asks for. Settled claims are watched for no less, or none might be reconciled.
	period time.Duration
	kind   schema.GroupVersionKind
	claim  func(key types.NamespacedName, image, moduleDigest string) string
}

// purlin is the Purlin of a checkout that has been built.
func purlin(name, checkout string) composer {
	binary := filepath.Join(checkout, "bin", "purlin")
	return composer{
		name: name, programs: []string{binary}, kind: scenario.AppWithInfra,
		config: controlplane.Config{Function: binary, Manifests: []string{
			filepath.Join(checkout, "package/configuration/definition.yaml"),
			filepath.Join(checkout, "package/configuration/composition.yaml"),
			filepath.Join(checkout, "package/rbac/*.yaml"),
		}},
		install: func(context.Context, *controlplane.Plane) error { return nil },
		claim: func(key types.NamespacedName, image, _ string) string {
			return workload.Claim(key.Namespace, key.Name, image, 1, false)
		},
	}
}

func templating(binary, sequencer string) composer {
	c := peer("go-templating and sequencer", "templating.example.com", binary, sequencer)
	c.config.Manifests = []string{scenario.Path("package/rbac/crossplane.yaml")}
	c.install = func(ctx context.Context, p *controlplane.Plane) error {
		if err := errors.Join(p.AddFunction(ctx, "function-go-templating", binary), p.AddFunction(ctx, "function-sequencer", sequencer)); err != nil {
			return err
		}
		return p.Apply(ctx, "", fmt.Sprintf(templatingComposition, templatingTemplate))
	}
	return c
}

// kro runs with the defaults of its chart.
func kro(binary, crds string) composer {
	c := peer("kro", "kro.run", binary)
	c.install = func(ctx context.Context, p *controlplane.Plane) error {
		if err := p.InstallCRDs(ctx, filepath.Join(crds, "*.yaml")); err != nil {
			return err
		}
		if err := errors.Join(p.Apply(ctx, "", kroDefinition), p.Run("kro", binary, "--zap-log-level=info", "--zap-devel=false")); err != nil {
			return err
		}
		return wait.PollUntilContextTimeout(ctx, time.Second, time.Minute, true, func(ctx context.Context) (bool, error) {
			all, err := list(ctx, p.Client, c.kind.GroupVersion().WithKind("ResourceGraphDefinition"))
			return len(all) == 1 && ready(all[0].Object), err
		})
	}
	return c
}

func peer(name, group string, programs ...string) composer {
	return composer{
		name: name, programs: programs, kind: schema.GroupVersionKind{Group: group, Version: "v1alpha1", Kind: "Shop"},
		claim: func(key types.NamespacedName, image, moduleDigest string) string {
			return fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: Shop, metadata: {namespace: %s, name: %s}, spec: {image: %q, digest: %q}}",
				group, key.Namespace, key.Name, image, moduleDigest)
		},
	}
}
