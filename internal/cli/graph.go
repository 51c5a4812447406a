package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/preview/diagram"
)

func newGraph() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph PATH...",
		GroupID: groupClaims,
		Short:   "Draw what each part of a claim waits for",
		Long: `Draw what each part of a claim waits for.

Each entry is a node, with an id such as app, workers.mail or infra.db. Purlin
adds "identity" for the cloud roles that access needs, "offloading" for Liqo, and
infra.<key>.objects for the objects that a type makes beside its module.

The tree puts each node above those that it needs. In Mermaid and DOT, arrows
point in the order of release. Drawings leave out a dependency that others
imply, and JSON has them all.`,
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
		var outlines []diagram.Claim
		for _, c := range claims {
			outlines = append(outlines, diagram.Outline(c.Graph))
		}
		if output.isJSON() {
			return spell.WriteJSON(cmd.OutOrStdout(), map[string][]diagram.Claim{"claims": outlines})
		}
		drawings := map[string]func([]diagram.Claim) string{"tree": diagram.Tree, "mermaid": diagram.Mermaid, "dot": diagram.DOT}
		_, err = io.WriteString(cmd.OutOrStdout(), drawings[output.value](outlines))
		return err
	}
	return cmd
}
