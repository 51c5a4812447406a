package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/install"
)

func newPackage() *cobra.Command {
	var o install.Options
	var location, out string
	cmd := &cobra.Command{
		Use:     "package --out DIR",
		GroupID: groupPlatform,
		Short:   "Generate what a cluster needs to offer a catalog",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadCatalog(cmd.Context(), location)
			if err != nil {
				return err
			}
			if o.Catalog, err = readCatalog(cmd.Context(), location); err != nil {
				return err
			}
			files, err := install.Generate(c, o)
			if err != nil {
				return err
			}
			for path, text := range files {
				path = filepath.Join(out, path)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					return fmt.Errorf("cannot write package: %w", err)
				}
				if err := os.WriteFile(path, text, 0o644); err != nil {
					return fmt.Errorf("cannot write package: %w", err)
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&location, "catalog", "", "a catalog's folder (default: built in)")
	cmd.Flags().StringVar(&o.Environment, "env", "", "the environment of namespaces that have none")
	cmd.Flags().StringVar(&out, "out", "", "the folder to write to")
	_ = cmd.MarkFlagRequired("out") // The flag was just added.
	return cmd
}
