package cli

import "github.com/spf13/cobra"

func newCatalog() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "catalog",
		GroupID: groupPlatform,
		Short:   "Write, test, compare and document a catalog",
		Long: `A catalog is a CUE package that says what claims may ask for, and on what terms.

Wherever a command reads one, it is a folder, a package that "purlin package"
has pushed (REGISTRY/REPOSITORY:TAG), or the word builtin.`,
		Example: `  purlin catalog init platform
  purlin catalog import terraform/redis --name redis --catalog platform
  purlin catalog test platform`,
		SuggestionsMinimumDistance: 2,
		// Left to cobra, an unknown subcommand would print the help and succeed.
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usagef("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return usagef("unknown command %q", args[0])
		},
	}
	cmd.AddCommand(newCatalogInit(), newCatalogImport(), newCatalogTest(), newCatalogDiff(), newCatalogDocs())
	return cmd
}
