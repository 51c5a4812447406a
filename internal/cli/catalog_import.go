package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/importer"
)

func newCatalogImport() *cobra.Command {
	var o importer.Options
	cmd := &cobra.Command{
		Use:   "import MODULE --name TYPE",
		Short: "Add a Terraform module to a catalog as a type",
		Long: `Add the Terraform module in the folder MODULE to a catalog, as a type.

Variables become parameters, with their types, defaults, descriptions and
simple validations; names become camelCase. What could not be carried over is
listed. Nothing is run or downloaded.

It writes zz_generated_TYPE.cue, which every import replaces, and once
type_TYPE.cue, which is yours. The module is copied into the catalog's modules
folder, unless it lies there or --source names the Flux source that holds it.`,
		Example: `  purlin catalog import terraform/redis --name redis --catalog platform
  purlin catalog import platform/modules/redis --name redis --catalog platform \
    --only memory_mb,subnet_ids`,
		Args: needsArgs(1, "MODULE, the folder of a Terraform module"),
	}
	f, output := cmd.Flags(), addFormat(cmd, "text", "json")
	f.StringVar(&o.Name, "name", "", "the `TYPE`'s name, in camelCase")
	f.StringVar(&o.Catalog, "catalog", ".", "the catalog's folder")
	f.StringSliceVar(&o.Only, "only", nil, "the `VARIABLES` to offer, or '*' (default: as last time)")
	f.StringVar(&o.Source, "source", "", "the environments' source that holds the module")
	f.StringVar(&o.Path, "path", "", "the module's folder in its source (default: TYPE)")
	f.BoolVar(&o.Force, "force", false, "replace an edited generated file, keeping a copy")
	_ = cmd.MarkFlagRequired("name") // The flag was just added.

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Module = args[0]
		result, err := importer.Add(o)
		if err != nil {
			return err
		}
		if !output.isJSON() {
			for _, note := range result.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), note)
			}
		}
		return output.writeLines(cmd.OutOrStdout(), result, append(wrote(result.Files...), "", "Next: purlin catalog test "+o.Catalog)...)
	}
	return cmd
}
