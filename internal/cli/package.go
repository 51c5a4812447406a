package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/install"
)

type packageResult struct {
	Files     []string          `json:"files"`
	Artifacts []packageArtifact `json:"artifacts"`
	Notes     []string          `json:"notes"`
}

type packageArtifact struct {
	Reference string `json:"reference"`
	Digest    string `json:"digest"`
	Pushed    bool   `json:"pushed"`
}

// noFunction is the value of --function that leaves the Function package out.
const noFunction = "none"

// Crossplane upgrades and compares packages by semantic version.
var packageTag = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[-.0-9A-Za-z]+)?$`)

func newPackage() *cobra.Command {
	var o install.Options
	var location, out string
	var functions []string
	var push bool
	cmd := &cobra.Command{
		Use:     "package --out DIR",
		GroupID: groupPlatform,
		Short:   "Generate what a cluster needs to offer a catalog",
		Long: `Generate what a cluster needs to offer a catalog.

  configuration/  the claim's definition, and the Composition with the catalog
  function/       the Function package's metadata
  rbac/           Crossplane's rights, roles for people, admission policies
  tenants/        with --tenant, what a namespace needs to run Terraform

With --registry and --tag it also builds, with no container engine:

  artifacts/      the Configuration, the Function, and each source of modules
  install/        the objects that have Crossplane install the first two

--push uploads them, with the credentials that "docker login" stores.

The Function holds this very binary, which must then be a static one for Linux
on amd64. --function names others: a binary for amd64 and one for arm64, or a
checkout of Purlin, from which Go builds both. "none" leaves the Function out.`,
		Example: `  purlin package --catalog platform --out dist --tenant shop-prod \
    --registry registry.example.com/platform --tag v1.0.0 --function . --push
  purlin package --catalog platform --out dist --channel canary`,
		Args: cobra.NoArgs,
	}
	f, folders, output := cmd.Flags(), addModules(cmd), addFormat(cmd, "text", "json")
	f.StringVar(&location, "catalog", "", "a catalog's folder or package (default: built in)")
	f.StringVar(&o.Environment, "env", "", "the environment of namespaces that have none")
	f.StringVar(&out, "out", "", "the folder to write to")
	f.StringVar(&o.Channel, "channel", install.DefaultChannel, "the channel whose claims get this version")
	f.StringSliceVar(&o.Tenants, "tenant", nil, "the `NAMESPACES` to prepare")
	f.StringVar(&o.Registry, "registry", "", "your registry, and a path in it")
	f.StringVar(&o.Tag, "tag", "", "the version, such as v1.0.0")
	f.StringArrayVar(&functions, "function", nil, "a `PATH` of a binary or a checkout, or none; repeatable")
	f.BoolVar(&push, "push", false, "upload the artifacts")
	_ = cmd.MarkFlagRequired("out") // The flag was just added.
	cmd.MarkFlagsRequiredTogether("registry", "tag")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.Registry == "" && (push || len(functions) > 0):
			return usagef("--push and --function need --registry and --tag")
		case o.Registry != "" && !packageTag.MatchString(o.Tag):
			return usagef("--tag %s must be a semantic version, such as v1.0.0", o.Tag)
		}
		c, files, err := openCatalog(cmd.Context(), location)
		if err != nil {
			return err
		}
		o.Files = files
		if o.Modules, err = findModules(c, location, *folders); err != nil {
			return err
		}
		if o.Registry != "" {
			if o.Binaries, err = functionBinaries(cmd.Context(), functions); err != nil {
				return err
			}
		}
		p, err := install.Generate(c, o)
		if err != nil {
			return err
		}
		result, err := deliver(cmd.Context(), p, out, push)
		if err != nil {
			return err
		}
		if !output.isJSON() {
			for _, note := range result.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
			}
		}
		return output.writeLines(cmd.OutOrStdout(), result, result.lines()...)
	}
	return cmd
}

func functionBinaries(ctx context.Context, paths []string) (map[string][]byte, error) {
	if slices.Equal(paths, []string{noFunction}) {
		return nil, nil
	}
	if len(paths) > 0 {
		return install.Binaries(ctx, paths...)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find this binary: %w", err)
	}
	binaries, err := install.Binaries(ctx, self)
	if err == nil && binaries["amd64"] == nil {
		err = errors.New("the Function needs a binary for amd64, which this is not")
	}
	if err != nil {
		return nil, fmt.Errorf("%w\ngive --function a checkout of Purlin, static Linux binaries, or none", err)
	}
	return binaries, nil
}

// deliver writes everything before it pushes anything.
func deliver(ctx context.Context, p *install.Package, out string, push bool) (packageResult, error) {
	result := packageResult{Artifacts: []packageArtifact{}, Notes: append([]string{}, p.Notes...)}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		path := filepath.Join(out, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, p.Files[name], 0o644)); err != nil {
			return result, fmt.Errorf("cannot write package: %w", err)
		}
		result.Files = append(result.Files, path)
	}
	for _, a := range p.Artifacts {
		paths, err := a.Save(filepath.Join(out, "artifacts"), a.Name)
		if err != nil {
			return result, err
		}
		result.Files = append(result.Files, paths...)
	}
	for _, a := range p.Artifacts {
		digest, err := a.Digest()
		if err == nil && push {
			_, err = a.Push(ctx, a.Reference)
		}
		if err != nil {
			return result, err
		}
		result.Artifacts = append(result.Artifacts, packageArtifact{a.Reference, digest, push})
	}
	return result, nil
}

func (r packageResult) lines() []string {
	lines := wrote(r.Files...)
	for _, a := range r.Artifacts {
		verb := "built"
		if a.Pushed {
			verb = "pushed"
		}
		lines = append(lines, fmt.Sprintf("%s %s@%s", verb, a.Reference, a.Digest))
	}
	return lines
}
