package cli

import "github.com/spf13/cobra"

// platformCommands work on catalogs.
func platformCommands() []*cobra.Command {
	return []*cobra.Command{newCatalog(), newPackage()}
}
