package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

type vetResult struct {
	Claims   int          `json:"claims"`
	Problems []vetProblem `json:"problems"`
	Warnings []vetProblem `json:"warnings,omitempty"`
}

type vetProblem struct {
	claim.Position
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func vetProblems(ps claim.Problems) []vetProblem {
	list := make([]vetProblem, len(ps))
	for i, p := range ps {
		list[i] = vetProblem{p.Position, p.Path.String(), p.Message}
	}
	return list
}

func warningsOf(claims []claimfile.Claim) (warnings claim.Problems) {
	for _, c := range claims {
		if c.Graph != nil {
			warnings = append(warnings, c.Locate(c.Graph.Warnings)...)
		}
	}
	return warnings
}

func newVet() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "vet PATH...",
		GroupID: groupClaims,
		Short:   "Report every error in every claim",
		Example: `  purlin vet claims/
  kustomize build overlays/prod | purlin vet - --catalog catalog/`,
		Args: needsPaths,
	}
	flags, output := addClaimFlags(cmd), addFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		reader, err := flags.reader(cmd)
		if err != nil {
			return err
		}
		read, err := reader.Read(paths...)
		if err != nil {
			return err
		}
		read.Problems = append(read.Problems, claimfile.Clashes(read.Claims)...)
		read.Problems = append(read.Problems, claimfile.Unshared(read.Claims)...)
		warnings := warningsOf(read.Claims)
		if len(warnings) > 0 && !output.isJSON() {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning: "+strings.ReplaceAll(warnings.Error(), "\n", "\nwarning: "))
		}
		switch {
		case output.isJSON():
			err = spell.WriteJSON(cmd.OutOrStdout(), vetResult{Claims: len(read.Claims), Problems: vetProblems(read.Problems), Warnings: vetProblems(warnings)})
		case len(read.Problems) > 0:
			fmt.Fprintln(cmd.ErrOrStderr(), read.Problems.Error())
		default:
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: %s\n", spell.Count(len(read.Claims), "claim"))
		}
		if err == nil && len(read.Problems) > 0 {
			return errReported
		}
		return err
	}
	return cmd
}
