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
		Long: `Approve shows the change that a node is waiting to make, and asks before it
approves it. With no terminal it needs --yes. NODE may be left out if only one
is waiting.

The stored plan that it shows is the one that is applied. If the plan changes
while you read it, nothing is approved. If the state has changed since, nothing
is applied, and a new plan waits for a new approval.

A resource that was deleted outside Terraform is marked, since it would be
created again, empty. Sensitive values are masked, and outputs show only their
names. If a module takes a variable from a Secret and does not declare it
sensitive, every value is masked, since any could be computed from it.

With --all, -A or a filter in place of a CLAIM, it shows every change that waits
in the claims that pass. --type shows only entries of that type. Plans that read
the same, masked values aside, are shown once, and it asks for each such group.
A change with no plan stands alone. A member whose plan changes while you read
is left out, and named. It exits with 1 if any change still waits.

For groups, --yes approves only plans that just create and update, and that wait
only because of approval: Manual. For any other group, give --only the token
that --dry-run prints. That token lasts while the group has the same members
with the same plans.

It needs get, patch and the verb approve on the claim, which the role
purlin:approver grants. To show a plan it needs the rights that status needs for
causes; without them it shows the summary in the claim's status. It writes the
token to an annotation of the claim, and removes the tokens that are spent.`,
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
