package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ProvidersConfig is the file, in the folder that Providers returns, to name in TF_CLI_CONFIG_FILE.
const ProvidersConfig = "providers.tfrc"

type provider struct {
	source string
	env    condaEnv
}

var providers = []provider{
	{"hashicorp/aws", awsEnv},
	{"hashicorp/random", awsEnv},
	{"cyrilgdn/postgresql", condaEnv{"postgresql-provider", []string{"terraform-provider-postgresql=1.26.0"}}},
}

// Providers returns a folder that is a mirror of the Terraform providers that tests use, with a ProvidersConfig
// under which OpenTofu and Terraform take providers from nowhere else.
func Providers(ctx context.Context) (string, error) { return mirrorOf(ctx, providers) }

// GoogleProviders is Providers for the modules of examples/gcp, which no control plane needs.
func GoogleProviders(ctx context.Context) (string, error) {
	return mirrorOf(ctx, []provider{
		{"hashicorp/google", condaEnv{"google-provider", []string{"terraform-provider-google=7.33.0"}}},
		{"hashicorp/random", awsEnv},
	})
}

func mirrorOf(ctx context.Context, providers []provider) (string, error) {
	dir, err := cached("providers", fmt.Sprint(providers), func(dir string) error {
		var overrides strings.Builder
		for _, p := range providers {
			pkg, err := linkProvider(ctx, dir, p.source, p.env)
			if err != nil {
				return err
			}
			// Without an override, every command first hashes the AWS provider's 1.3 GB.
			fmt.Fprintf(&overrides, "    %q = %q\n", p.source, pkg)
		}
		const config = "provider_installation {\n  dev_overrides {\n%s  }\n  filesystem_mirror {\n    path = %q\n  }\n}\n"
		return os.WriteFile(filepath.Join(dir, ProvidersConfig), fmt.Appendf(nil, config, &overrides, dir), 0o600)
	})
	if err != nil {
		return "", fmt.Errorf("cannot install the Terraform providers: %w", err)
	}
	return dir, nil
}

// linkProvider files a provider under both registries, and returns its folder. conda-forge files each as HashiCorp's.
// A mirror may have a symbolic link only at its last level: namespace/type/version/platform.
func linkProvider(ctx context.Context, mirror, source string, env condaEnv) (link string, err error) {
	prefix, err := env.install(ctx)
	if err != nil {
		return "", err
	}
	from := filepath.Join(prefix, "plugins/registry.terraform.io/hashicorp", filepath.Base(source))
	packages, err := filepath.Glob(filepath.Join(from, "*", "*"))
	if err != nil || len(packages) != 1 {
		return "", fmt.Errorf("%s must hold one package, not %v", from, packages)
	}
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		link = filepath.Join(mirror, registry, source, strings.TrimPrefix(packages[0], from))
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(packages[0], link)); err != nil {
			return "", err
		}
	}
	return link, nil
}
