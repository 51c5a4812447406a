package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/internal/authoring/component"
)

func newComponent() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "component PATH... --out DIR",
		GroupID: groupClaims,
		Short:   "Write a Kustomize Component for the images and names in claims",
		Long: `A kustomization that includes the Component gives its images, and the names of
its generated Secrets and ConfigMaps, to these claims. They need not pass vet yet.
It also works for every overlay above that kustomization.

Kustomize has no wildcard for the keys of a map, so run this again when a claim
gets a new worker, job, container, route or volume.

A generated name reaches envFrom, volumes, imagePullSecrets and tlsSecret.
Kustomize cannot change a name inside text, so give the generator behind a
$(secrets.NAME.KEY) the option disableNameSuffixHash. A change to that Secret
still rolls the pods.`,
		Example: `  purlin component apps/ --out components/claims
  kustomize build overlays/dev | purlin component - --out components/claims`,
		Args: needsPaths,
	}
	flags, out := addClaimFlags(cmd), cmd.Flags().String("out", "", "the Component's `DIR`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" {
			return usagef("give the Component's folder with --out")
		}
		reader, err := flags.reader(cmd)
		if err != nil {
			return err
		}
		read, err := reader.Read(paths...)
		if err != nil {
			return err
		}
		var claims []claim.Claim
		unreadable := len(read.Problems)
		for _, c := range read.Claims {
			claims, unreadable = append(claims, c.Claim), unreadable-len(c.Problems)
		}
		if unreadable > 0 {
			return read.Problems
		}
		if err := component.Write(*out, expand.Schema(reader.Catalog), claims); err != nil {
			return fmt.Errorf("cannot write the Component: %w", err)
		}
		return nil
	}
	return cmd
}
