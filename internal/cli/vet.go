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
		Long: `Check claims with no cluster, and report every error with its file and line.
It also reports two claims of one namespace that would make the same object.
That check skips claims with no namespace, unless -n gives one, and a namespace
in which a claim is given twice, as in a folder of overlays. Given both sides of
a shared entry, it reports what the owner does not export. An owner that is not
given is taken to export all that is needed.

Every command that reads claims reads them as follows. A PATH is a file, a
folder, or - for standard input. A file is YAML or JSON, in UTF-8 or in UTF-16
with a byte-order mark, and may have several documents, anchors or a List. Other
kinds are skipped, and a PATH with no claim is an error. A claim with no
namespace takes that of -n, or else "default".

Values are read as kubectl reads them, so quote 1.10 and no where you mean text.
Also quote a number beyond 9007199254740991, since Crossplane would round it.
A file that kubectl and Flux would read differently is refused: one with a key
twice in a map, or with a << below a key that it also sets.

A file may have 32 MiB, and a document or an item of a List 4 MiB. A document
may have about 550,000 fields and items, and a file's claims about 1,650,000.

Every command exits with 0 on success, 1 on a finding or a failure, and 2 on a
usage error.`,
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
