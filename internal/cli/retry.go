package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cluster"
)

type retryResult struct {
	Node string `json:"node"`
	// Started says that the claim's status has shown the new try.
	Started bool `json:"started"`
	// LostRun says that a run whose runner was lost is being ended first.
	LostRun bool `json:"lostRun,omitempty"`
}

func newRetry() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "retry CLAIM [NODE]",
		GroupID: groupCluster,
		Short:   "Try a failed job, apply or rolled-back release again",
		Long: `Retry tries a node again. What that means depends on the node:

  a failed job                 runs again, as a new Job
  failed or drifted Terraform  is planned afresh; approval: Manual still holds
  a plan that awaits approval  is replaced by a new plan, if NODE is given
  a run whose runner was lost  is ended, within two minutes
  a locked state               is unlocked and planned afresh, unless the
                               node's runner pod is alive
  failed manifests             are applied by Flux now
  a rolled-back workload       gets its new version again

It cannot see Terraform that someone runs by hand, so ask before you unlock.

NODE may be left out if only one has failed. If a retry would do nothing, it
says why and exits with 1. It returns once the new try shows in the claim's
status, so that status --wait does not take the old failure for its outcome.

It needs get and patch on the claim. To end a lost run, it starts a pod that
answers under the lost runner's name, so that tofu-controller's call fails. That
also needs the rights that status needs for causes, create and delete on pods,
and list on Deployments in all namespaces.`,
		Example: `  purlin retry shop jobs.migrate -n shop-prod
  purlin retry shop && purlin status shop --wait`,
		Args: claimAndNode(1),
	}
	flags, output := addClusterFlags(cmd), addFormat(cmd, "text", "json")
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for the try to start")
	cmd.ValidArgsFunction = flags.completeClaim((*cluster.Claim).Retryable)
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, args []string) error {
		ctx := cmd.Context()
		cl, err := conn.Claim(ctx, conn.namespace, args[0])
		if err != nil {
			return err
		}
		n, lost, err := conn.Retry(ctx, cl, nodeArg(args), time.Now())
		if err != nil {
			return err
		}
		result := retryResult{Node: n.ID, Started: conn.AwaitChange(ctx, cl, n, timeout), LostRun: lost}
		text := conn.screen.Text("Retrying %s of %s.", n.ID, cl.Name)
		if !result.Started {
			text = conn.screen.Text("Asked for a retry of %s of %s. Its status does not show a new try yet.", n.ID, cl.Name)
		}
		if lost {
			text = conn.screen.Text("Ending the run of %s of %s, whose runner was lost. That can take two minutes. If the run left the state locked, retry once more.", n.ID, cl.Name)
		}
		return conn.show(output, result, text+conn.follow(cl))
	})
	return cmd
}
