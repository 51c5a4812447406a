package cli

import "github.com/spf13/cobra"

// claimCommands work on claims in files.
func claimCommands() []*cobra.Command {
	return []*cobra.Command{newRender(), newVet(), newSimulate(), newGraph(), newDiff(), newPlan()}
}
