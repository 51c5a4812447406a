package cli

import (
	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cli/docgen"
)

// newDocgen is for make generate, so the help leaves it out.
func newDocgen() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "docgen --out DIR",
		Short:  "Write the reference pages on commands and status reasons",
		Hidden: true,
		Args:   cobra.NoArgs,
	}
	out := cmd.Flags().String("out", "", "the folder to write to")
	_ = cmd.MarkFlagRequired("out") // The flag was just added.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return docgen.Write(*out, cmd.Root()) }
	return cmd
}
