package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cluster"
)

func newOrphans() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "orphans",
		GroupID: groupCluster,
		Short:   "List retained state and objects that no claim uses",
		Long: `Orphans lists Terraform state that nothing uses, objects that were retained when
their claim went, and Terraform objects that have not finished going. It deletes
nothing.

It sees state that is kept in Secrets, and not that in other backends. It lists
any state that no Terraform object or waiting entry uses, even one that someone
runs Terraform on by hand.

To use a retained state again, put its entry back under the same claim name and
key, or with movedFrom, and approve its first plan if asked.

To remove an empty state, delete its Secret, and the Lease that has the same
name with lock- before it. Another entry can adopt a state with
state: {key: KEY}. Its cloud names then differ, so its first plan waits for
approval and names each replacement.

It needs list on claims, Terraform objects, Secrets and the catalog's kinds.`,
		Example: `  purlin orphans -n shop-prod
  purlin orphans -A -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, output := addClusterFlags(cmd).withAllNamespaces(cmd), addFormat(cmd, "text", "json")
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, _ []string) error {
		orphans, notes, err := conn.Orphans(cmd.Context(), conn.namespace)
		if err != nil {
			return err
		}
		for _, note := range notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "purlin:", note)
		}
		text := conn.screen.Orphans(orphans, conn.namespace == "")
		if len(orphans) == 0 {
			orphans, text = []cluster.Orphan{}, "No orphans in "+conn.where()+".\n"
		}
		return conn.show(output, map[string][]cluster.Orphan{"orphans": orphans}, text)
	})
	return cmd
}
