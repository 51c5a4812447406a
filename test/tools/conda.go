package tools

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// A condaEnv is a set of conda-forge packages that are installed together. There are several, so that linting
// does not download Kubernetes and a control plane does not download the AWS provider.
type condaEnv struct {
	name     string
	packages []string
}

var (
	kubernetesEnv = condaEnv{"kubernetes", []string{"kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"}}
	awsEnv        = condaEnv{"aws", []string{
		"terraform-provider-aws=6.46.0", "terraform-provider-random=3.9.0", "moto=5.1.22", "flask=3.1.3", "flask-cors=6.0.2",
	}}

	condaPrograms = map[string]condaEnv{
		"etcd":                    kubernetesEnv,
		"kube-apiserver":          kubernetesEnv,
		"kube-controller-manager": kubernetesEnv,
		"kube-scheduler":          kubernetesEnv,
		"kubectl":                 kubernetesEnv,
		"kubelet":                 kubernetesEnv,
		"kube-proxy":              kubernetesEnv,
		"coredns":                 {"coredns", []string{"coredns=1.8.4"}},
		"helm":                    {"helm", []string{"kubernetes-helm=4.2.0"}},
		"jq":                      {"jq", []string{"jq=1.8.2"}},
		"kustomize":               {"kustomize", []string{"kustomize=5.8.1"}},
		"weed":                    {"seaweedfs", []string{"seaweedfs=4.18"}},
		"tofu":                    {"opentofu", []string{"opentofu=1.11.5"}},
		"cue":                     {"cue", []string{"cue=0.16.1"}},
		"golangci-lint":           {"golangci-lint", []string{"golangci-lint=2.12.2"}},
		"actionlint":              {"actionlint", []string{"actionlint=1.7.12"}},
		"shellcheck":              {"shellcheck", []string{"shellcheck=0.11.0"}},
		"moto_server":             awsEnv,
	}
)

// Conda returns a folder that holds a conda-forge package, such as gitea=1.25.5, and all that it needs.
func Conda(ctx context.Context, pin string) (string, error) {
	name, _, _ := strings.Cut(pin, "=")
	prefix, err := condaEnv{name, []string{pin}}.install(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot install %s: %w", pin, err)
	}
	return prefix, nil
}

func (e condaEnv) install(ctx context.Context) (string, error) {
	return cached(e.name, strings.Join(e.packages, " "), func(prefix string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return fmt.Errorf("micromamba is not on PATH; install it, or put the programs of %s there", strings.Join(e.packages, ", "))
		}
		args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
		_, err = output(exec.CommandContext(ctx, micromamba, append(args, e.packages...)...))
		return err
	})
}
