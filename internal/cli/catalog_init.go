package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/scaffold"
)

func newCatalogInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a catalog",
		Long: `Start a catalog in DIR: the library's workloads and AWS types, one environment,
and a sample claim. No file is overwritten.

The library, purlin.dev/std, is copied into cue.mod/pkg. So "cue vet" and the
CUE language server work, and a new Purlin changes no claim until --refresh
replaces that copy. A catalog with no copy uses this binary's library, and
"purlin package" always puts one in the Composition.`,
		Example: `  purlin catalog init platform
  purlin catalog init --refresh platform`,
		Args: needsArgs(1, "DIR, the catalog's folder"),
	}
	refresh := cmd.Flags().Bool("refresh", false, "only replace the copy of purlin.dev/std")
	output := addFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var paths []string
		var err error
		next := `See what it changes with "purlin catalog diff OLD %s --claims PATH".`
		if !*refresh {
			if paths, err = scaffold.Init(args[0]); err != nil {
				return err
			}
			next = `Next: purlin catalog import MODULE --name TYPE --catalog %[1]s
After an upgrade of Purlin: purlin catalog init --refresh %[1]s`
		}
		library, err := scaffold.Refresh(args[0])
		if err != nil {
			return err
		}
		paths = append(paths, library)
		return output.writeLines(cmd.OutOrStdout(), filesResult{paths}, append(wrote(paths...), "", fmt.Sprintf(next, args[0]))...)
	}
	return cmd
}
