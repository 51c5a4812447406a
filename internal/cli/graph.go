package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/draw"
	"github.com/purlin-dev/purlin/internal/spell"
)

func newGraph() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph PATH...",
		GroupID: groupClaims,
		Short:   "Draw what each part of a claim waits for",
		Long: `Draw what each part of a claim waits for.

The tree puts each node above those that it needs. In Mermaid and DOT, arrows
follow the release. Drawings leave out an edge that others imply; JSON has all.`,
		Example: `  purlin graph examples/shop
  purlin graph examples/shop -o dot | dot -Tsvg > shop.svg`,
		Args: needsPaths,
	}
	flags, output := addClaimFlags(cmd), addFormat(cmd, "tree", "mermaid", "dot", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		claims, err := flags.read(cmd, paths...)
		if err != nil {
			return err
		}
		var outlines []draw.Claim
		for _, c := range claims {
			outlines = append(outlines, draw.Outline(c.Graph))
		}
		if output.isJSON() {
			return spell.WriteJSON(cmd.OutOrStdout(), map[string][]draw.Claim{"claims": outlines})
		}
		drawings := map[string]func([]draw.Claim) string{"tree": draw.Tree, "mermaid": draw.Mermaid, "dot": draw.DOT}
		_, err = io.WriteString(cmd.OutOrStdout(), drawings[output.value](outlines))
		return err
	}
	return cmd
}
