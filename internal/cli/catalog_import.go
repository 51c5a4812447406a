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

It writes zz_generated_TYPE.cue, which every import replaces, and once
type_TYPE.cue, which is yours. Nothing is run or downloaded.

Variables become parameters, and what could not be carried over is listed:

  Names        Those of variables, outputs and object attributes become
               camelCase, and are mapped back exactly. Map keys stay.
  Types        All are carried over, with optional(), maps, sets and any.
  Defaults     One that is null, nested or holds "$(" is left to the module.
               "#defaults: memoryMb: 2048" in your file replaces one.
  nullable     It is not carried over. The API server drops a null from a claim,
               so the claim gets the default, as with nullable = false.
  sensitive    Such an output stays in Secrets, and such a parameter can only
               be wired.
  validation   Enums, ranges, lengths and patterns are carried over. Terraform
               still checks the rest.

The module runs as a root module, so it needs its provider blocks, or providers
that the runner's environment can configure.

It is copied into the catalog's modules folder. One that lies there already is
imported in place, as a module that calls ../ must be. For a module that you
keep elsewhere, give --source and --path, and list that source in each
environment.

The copy may hold your edits, so no import overwrites it. To take a new version
of the module, remove the copy and import again, or update the copy and import
it in place. type_TYPE.cue and the --only list stay.

The copy leaves out .git, .terraform, state, plans, .env files and .tfvars
files. It keeps terraform.tfvars, *.auto.tfvars and their JSON forms, because
Terraform reads those by itself. One that sets a sensitive variable is refused.`,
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
