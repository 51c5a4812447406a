package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/purlin-dev/purlin/internal/cluster"
)

type approveResult struct {
	*cluster.Change
	Approved bool `json:"approved"`
}

func newApprove() *cobra.Command {
	var yes, dryRun, all bool
	var only string
	cmd := &cobra.Command{
		Use:     "approve CLAIM [NODE] | --all | -A",
		GroupID: groupCluster,
		Short:   "Show a pending plan, and approve just that one",
		Long: `Approve shows the change that a node is waiting to make, with sensitive values
masked, and asks before it approves it. The stored plan that it shows is the one
that is applied. If the state has changed since, nothing is applied, and a new
plan waits for a new approval. NODE may be left out if only one is waiting.

With --all, -A or a filter in place of a CLAIM, it shows every change that waits
in the claims that pass. Plans that read the same are shown once, and it asks
for each such group. --yes then approves only plans that lose nothing; give the
token of any other group with --only.

It takes the approve verb on the claim, which the role purlin:approver grants.`,
		Example: `  purlin approve shop infra.db -n shop-prod

  # In a pipeline: show it in one step, and approve what was shown in another.
  purlin approve shop infra.db --dry-run
  purlin approve shop infra.db --yes --only 3f9c0a7be412

  purlin approve -A --catalog-version v2.0.0 --type postgres -l tier=web`,
	}
	flags, output, filter := addClusterFlags(cmd).withAllNamespaces(cmd), addFormat(cmd, "text", "json"), addFilterFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "look at every claim of the namespace")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !all && !flags.all && !filter.given():
			return claimAndNode(1)(cmd, args)
		case len(args) > 0:
			return usagef("give either a CLAIM, or --all, -A and filters")
		}
		return filter.parse()
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the change and its token, and approve nothing")
	cmd.Flags().StringVar(&only, "only", "", "approve only the change or group with this `token`")
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")
	cmd.ValidArgsFunction = flags.completeClaim((*cluster.Claim).Approvable)
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, args []string) error {
		if output.isJSON() && !yes && !dryRun {
			return usagef("-o json needs --yes or --dry-run")
		}
		ctx := cmd.Context()
		if len(args) == 0 {
			return approveMany{conn, cmd, output, yes, dryRun, only}.run(ctx, filter)
		}
		cl, err := conn.CurrentClaim(ctx, conn.namespace, args[0])
		if err != nil {
			return err
		}
		change, err := conn.Pending(ctx, cl, nodeArg(args))
		if err != nil {
			return err
		}
		// An empty --only is a variable that a script failed to set.
		if cmd.Flags().Changed("only") && only != change.Token {
			return fmt.Errorf("the change of %s is not %q, so nothing was approved; look at it again", change.Node, only)
		}
		if !output.isJSON() {
			fmt.Fprintln(conn.out, conn.screen.Change(change))
		}
		if dryRun {
			command := conn.screen.Command("purlin", "approve", cl.Name, change.Node, "--yes", "--only", change.Token, "-n", cl.Namespace)
			return conn.show(output, approveResult{Change: change}, "To approve just this change:\n  "+command+"\n")
		}
		if !yes {
			if err := confirmApproval(cmd, fmt.Sprintf("Approve %s of %s in %s?", change.Node, cl.Name, cl.Namespace)); err != nil {
				return err
			}
		}
		if err := conn.Approve(ctx, cl, change); err != nil {
			return err
		}
		return conn.show(output, approveResult{change, true}, conn.screen.Text("Approved %s of %s.", change.Node, cl.Name)+conn.follow(cl))
	})
	return cmd
}

var errDeclined = errors.New("nothing was approved")

// confirmApproval asks a person. Piped input is no person, and has seen no plan.
func confirmApproval(cmd *cobra.Command, question string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return usagef("nothing was approved: there is no terminal to ask on; give --yes")
	}
	fmt.Fprint(cmd.ErrOrStderr(), question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	return errDeclined
}
