package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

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

// needsArgs is cobra.ExactArgs, in words that say what is wanted.
func needsArgs(n int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return usagef("give %s", what)
		}
		return nil
	}
}

// takeCatalog lets a command whose subject is a catalog take it as its argument, or as --catalog like any other.
func takeCatalog(cmd *cobra.Command, fallback string) *string {
	location := cmd.Flags().String("catalog", fallback, "the catalog, in place of the argument")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && cmd.Flags().Changed("catalog") {
			return usagef("give one catalog")
		}
		if len(args) == 1 {
			*location = args[0]
		}
		return nil
	}
	return location
}

// printLines writes a result that is a list of lines.
func printLines(w io.Writer, lines ...string) error {
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func wrote(paths ...string) []string {
	lines := make([]string, len(paths))
	for i, path := range paths {
		lines[i] = "wrote " + path
	}
	return lines
}

// filesResult is the JSON result of a command that only writes files.
type filesResult struct {
	Files []string `json:"files"`
}
