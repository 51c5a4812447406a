package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/catalogfile"
	"github.com/purlin-dev/purlin/internal/packaging/install"
)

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
  render/         what "crossplane render" needs besides the Composition
  tenants/        with --tenant, what a namespace needs to run Terraform

Each version of a catalog is a revision of the one Composition. Its name is the
--tag, or else a digest of the catalog, which is printed. Every claim of the
version's channel gets it as soon as it is applied. With --channel none, no
claim does until "purlin rollout start" moves it.

With --registry and --tag it also builds, with no container engine:

  artifacts/      the Configuration, the Function, and each source of modules
  install/        the objects that have Crossplane install the first two

--push uploads them, with the credentials that "docker login" stores.
A source of modules leaves out the files that "purlin catalog import" does.

The Function holds this very binary, which must then be a static one for Linux
on amd64. --function names others: a binary for amd64, with or without one for
arm64, or a checkout of Purlin, from which Go builds both. "none" leaves the
Function out, as for a new version of only the catalog.`,
		Example: `  purlin package --catalog platform --out dist --tenant shop-prod \
    --registry registry.example.com/platform --tag v1.0.0 --function . --push
  purlin package --catalog platform --out dist --tag v2.0.0 --channel none`,
		Args: cobra.NoArgs,
	}
	f, folders, output := cmd.Flags(), addModules(cmd), addFormat(cmd, "text", "json")
	f.StringVar(&location, "catalog", "", "a catalog's folder or package (default: built in)")
	f.StringVar(&o.Environment, "env", "", "the environment of namespaces that have none")
	f.StringVar(&out, "out", "", "the folder to write to")
	f.StringVar(&o.Channel, "channel", install.DefaultChannel, "the channel whose claims all get it at once, or none")
	f.StringSliceVar(&o.Tenants, "tenant", nil, "the `NAMESPACES` to prepare")
	f.StringVar(&o.Registry, "registry", "", "your registry, and a path in it")
	f.StringVar(&o.Tag, "tag", "", "the version, such as v1.0.0 (default: a digest)")
	f.StringArrayVar(&functions, "function", nil, "a `PATH` of a binary or a checkout, or none; repeatable")
	f.BoolVar(&push, "push", false, "upload the artifacts")
	_ = cmd.MarkFlagRequired("out") // The flag was just added.

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.Registry == "" && (push || len(functions) > 0):
			return usagef("--push and --function need --registry and --tag")
		case o.Registry != "" && o.Tag == "":
			return usagef("--registry needs --tag, such as v1.0.0")
		case o.Channel == install.NoChannel && location == "" && o.Tag == "":
			return usagef("--channel none needs --tag, as the built-in catalog has no version to roll out")
		case o.Tag != "" && !packageTag.MatchString(o.Tag):
			return usagef("--tag %s must be a semantic version, such as v1.0.0", o.Tag)
		}
		c, files, err := catalogfile.Open(cmd.Context(), location)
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
		result, err := p.Deliver(cmd.Context(), out, push)
		if err != nil {
			return err
		}
		if !output.isJSON() {
			for _, note := range result.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
			}
		}
		return output.writeLines(cmd.OutOrStdout(), result, describeDelivery(result)...)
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
	binaries, err := install.OwnBinary(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\ngive --function a checkout of Purlin, static Linux binaries, or none", err)
	}
	return binaries, nil
}

func describeDelivery(r install.Delivery) []string {
	lines := wrote(r.Files...)
	for _, a := range r.Artifacts {
		verb := "built"
		if a.Pushed {
			verb = "pushed"
		}
		lines = append(lines, fmt.Sprintf("%s %s@%s", verb, a.Reference, a.Digest))
	}
	if r.Version != "" {
		lines = append(lines, "version "+r.Version)
	}
	return lines
}
