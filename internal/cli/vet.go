package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

type vetResult struct {
	Claims   int          `json:"claims"`
	Problems []vetProblem `json:"problems"`
}

type vetProblem struct {
	claim.Position
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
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
		switch {
		case output.isJSON():
			result := vetResult{Claims: len(read.Claims), Problems: []vetProblem{}}
			for _, p := range read.Problems {
				result.Problems = append(result.Problems, vetProblem{p.Position, p.Path.String(), p.Message})
			}
			err = spell.WriteJSON(cmd.OutOrStdout(), result)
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
