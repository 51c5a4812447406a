package cli

import "github.com/spf13/cobra"

// clusterCommands work on a cluster.
func clusterCommands() []*cobra.Command {
	return []*cobra.Command{newStatus(), newApprove(), newRetry(), newOverride(), newOrphans(), newCheck(), newServe()}
}
