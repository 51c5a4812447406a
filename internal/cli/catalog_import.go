package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/importer"
	"github.com/purlin-dev/purlin/internal/modules"
	"github.com/purlin-dev/purlin/internal/scaffold"
)

type importResult struct {
	Files []string        `json:"files"`
	Notes []importer.Note `json:"notes"`
}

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
		if err := checkTypeName(cmd.Context(), o); err != nil {
			return err
		}
		result, err := importModule(o)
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

// checkTypeName refuses a name that the catalog keeps for something else. CUE would merge two types of one name.
func checkTypeName(ctx context.Context, o importer.Options) error {
	if err := importer.CheckName(o.Name); err != nil || importer.Imported(o.Catalog, o.Name) {
		return err
	}
	// Only a catalog knows which names it keeps.
	const trial = "package trial\nimport \"purlin.dev/std\"\nstd.#Catalog\nenvironments: std.environments\ntypes: %q: {}\n"
	if _, err := catalog.Load(catalog.Files{"name.cue": fmt.Sprintf(trial, o.Name)}); err != nil {
		return fmt.Errorf("a type cannot take this name: %s is kept for a field beside the type", o.Name)
	}
	c, err := loadCatalog(ctx, o.Catalog)
	if err != nil {
		return nil //nolint:nilerr // An environment may name the type before it exists. The test reports what else is wrong.
	}
	if slices.ContainsFunc(c.Types(), func(t catalog.Type) bool { return t.Name == o.Name }) {
		return fmt.Errorf("the catalog already has a type %s; choose another name", o.Name)
	}
	return nil
}

func importModule(o importer.Options) (importResult, error) {
	place := &scaffold.Placement{}
	if o.Source == "" {
		// A folder that holds no module is refused before all of it is read.
		_, err := importer.ReadModule(o.Module)
		if err == nil {
			place, err = scaffold.Place(o.Catalog, o.Module, cmp.Or(o.Path, o.Name))
		}
		if err != nil {
			return importResult{}, err
		}
		o.Path = place.Path
	}
	r, err := importer.Import(o)
	if err != nil {
		return importResult{}, err
	}
	result := importResult{Files: []string{r.Generated}, Notes: append([]importer.Note{}, r.Notes...)}
	if r.Created {
		result.Files = append(result.Files, r.Authored)
	}
	if r.Backup != "" {
		result.Files = append(result.Files, r.Backup)
	}
	if o.Source == "" {
		for _, n := range modules.Notices(os.DirFS(o.Module)) {
			result.Notes = append(result.Notes, importer.Note{Position: o.Module, Path: n.Path, Message: n.Message})
		}
	}
	copied, err := place.Copy()
	if copied {
		result.Files = append(result.Files, place.Dir)
	}
	return result, err
}
