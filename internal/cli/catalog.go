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
		RunE:                       needsSubcommand,
	}
	cmd.AddCommand(newCatalogInit(), newCatalogImport(), newCatalogTest(), newCatalogDiff(), newCatalogDocs())
	return cmd
}
