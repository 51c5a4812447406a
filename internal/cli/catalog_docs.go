package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/catalogfile"
	"github.com/purlin-dev/purlin/internal/authoring/reference"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/schemas"
)

func newCatalogDocs() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "docs [CATALOG] --out DIR",
		Short: "Write a catalog's reference pages and editor schema",
		Long: `Write Markdown pages on every field, type and environment of a catalog, and a
JSON Schema for editors. The text comes from the catalog's comments. For
builtin it also writes catalog.md, on the fields that a catalog's author sets.

A generated page in DIR whose subject is gone is removed. Other files stay.`,
		Example: "  purlin catalog docs platform --out docs/reference",
	}
	location, output := takeCatalog(cmd), addFormat(cmd, "text", "json")
	out := cmd.Flags().String("out", "", "the folder to write to")
	_ = cmd.MarkFlagRequired("out") // The flag was just added.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, own, err := catalogfile.Open(cmd.Context(), *location)
		if err != nil {
			return err
		}
		files, err := reference.Generate(c)
		if err != nil {
			return err
		}
		if own == nil { // The built-in catalog is the library.
			if files[reference.LibraryFile], err = reference.Library(schemas.Library()); err != nil {
				return err
			}
		}
		paths, err := reference.Write(*out, files)
		if err != nil {
			return err
		}
		return output.writeLines(cmd.OutOrStdout(), filesResult{paths}, fmt.Sprintf("wrote %s to %s", spell.Count(len(paths), "file"), *out))
	}
	return cmd
}
