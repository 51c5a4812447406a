package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cluster"
)

type overrideEnded struct {
	Node  string `json:"node"`
	Ended bool   `json:"ended"`
}

func newOverride() *cobra.Command {
	// The time is stored in whole seconds. A gate that is open for longer than a week has been forgotten.
	const shortest, longest = time.Second, 7 * 24 * time.Hour
	var period time.Duration
	var end bool
	cmd := &cobra.Command{
		Use:     "override CLAIM NODE (--for DURATION | --end)",
		GroupID: groupCluster,
		Short:   "Let what a node holds back ship without it, for a time",
		Long: `Override opens one node's gate until the time is up: the nodes that need it are
released on its last outputs, though it is not healthy. They get every change
that was waiting, migrations included. A node that has never been applied has no
outputs to ship on.

The node itself goes on trying, and the claim is not Ready until it is healthy.
The override shows in status. When it ends, what has shipped stays, and later
changes are held again.

It needs get, patch and the verb approve on the claim, which the role
purlin:approver grants. --end needs only get and patch.`,
		Example: `  # The database's change cannot apply, and a hotfix must ship.
  purlin override shop infra.db --for 2h -n shop-prod
  purlin override shop infra.db --end -n shop-prod`,
	}
	flags, output := addClusterFlags(cmd), addFormat(cmd, "text", "json")
	cmd.Flags().DurationVar(&period, "for", 0, "how long the override lasts, up to 168h")
	cmd.Flags().BoolVar(&end, "end", false, "end the override now")
	cmd.ValidArgsFunction = flags.completeClaim((*cluster.Claim).Overridable)
	cmd.Args = cobra.MatchAll(claimAndNode(2), func(cmd *cobra.Command, _ []string) error {
		switch {
		case end == cmd.Flags().Changed("for"):
			return usagef("give either --for, as in --for 2h, or --end")
		case !end && (period < shortest || period > longest):
			return usagef("--for must be between 1s and 168h")
		}
		return nil
	})
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, args []string) error {
		ctx, id := cmd.Context(), args[1]
		cl, err := conn.Claim(ctx, conn.namespace, args[0])
		if err != nil {
			return err
		}
		if end {
			if err := conn.EndOverride(ctx, cl, id, time.Now()); err != nil {
				return err
			}
			return conn.show(output, overrideEnded{id, true}, conn.screen.Text("Ended the override of %s of %s. What has shipped stays.", id, cl.Name))
		}
		o, err := conn.Override(ctx, cl, id, time.Now(), period)
		if err != nil {
			return err
		}
		text := conn.screen.Text("Overrode %s of %s until %s.", id, cl.Name, o.Until.Format(time.RFC3339)) +
			conn.screen.Text("These no longer wait for it: %s.", strings.Join(o.Dependants, ", "))
		if o.NeverRan {
			text += conn.screen.Text("It has made nothing yet, so those that use its outputs still cannot ship.")
		}
		return conn.show(output, o, text+conn.follow(cl))
	})
	return cmd
}
