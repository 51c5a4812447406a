package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// addModules gives a command --modules.
func addModules(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("modules", nil, "a `SOURCE=DIR` of modules outside the catalog; repeatable")
}

// findModules returns the finder for a catalog and the values of --modules.
func findModules(c *catalog.Catalog, location string, values []string) (modules.Finder, error) {
	f := modules.Finder{Folders: map[string]string{}}
	if info, err := os.Stat(location); err == nil && info.IsDir() {
		f.Catalog = location
	}
	for _, v := range values {
		name, dir, ok := strings.Cut(v, "=")
		if !ok {
			return f, usagef("--modules %s must have the form SOURCE=DIR", v)
		}
		f.Folders[name] = dir
	}
	return f, f.Check(func(source string) bool {
		return slices.ContainsFunc(c.DescribeEnvironments(), func(e catalog.Environment) bool { _, ok := e.Sources[source]; return ok })
	})
}

// takeCatalog lets a command whose subject is a catalog take it as its argument, or as --catalog like any other.
func takeCatalog(cmd *cobra.Command) *string {
	location := cmd.Flags().String("catalog", ".", "the catalog, in place of the argument")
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
