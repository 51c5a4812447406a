package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cluster"
)

// approveMany is approve with filters in place of a claim.
type approveMany struct {
	*connection
	cmd         *cobra.Command
	output      *format
	yes, dryRun bool
	only        string
}

func (a approveMany) run(ctx context.Context, filter *filterFlags) error {
	groups, notes, err := a.PendingGroups(ctx, a.namespace, filter.Filter)
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(a.cmd.ErrOrStderr(), "note:", note)
	}
	if a.cmd.Flags().Changed("only") {
		if groups = slices.DeleteFunc(groups, func(g *cluster.Group) bool { return g.Token != a.only }); len(groups) == 0 {
			return fmt.Errorf("no group is %q now, so nothing was approved; look at them again", a.only)
		}
	}
	scope := []string{"-A"}
	if a.namespace != "" {
		scope = []string{"--all", "-n", a.namespace}
	}
	waiting, approved := len(notes), 0
	for _, g := range groups {
		a.say(a.screen.Group(g) + "\n")
		waiting += len(g.Members)
		switch agreed, err := a.agreed(g); {
		case err != nil:
			return err
		case agreed:
			approved += a.approve(ctx, g)
		default:
			command := slices.Concat([]string{"purlin", "approve"}, scope, filter.words(), []string{"--yes", "--only", g.Token})
			a.say("Not approved. To approve just this:\n  " + a.screen.Command(command...) + "\n\n")
		}
	}
	text := a.screen.Text("Approved %d of %d.", approved, waiting)
	if waiting == 0 {
		text = a.screen.Text("No such change awaits approval in %s.", a.where())
	}
	if err := a.show(a.output, map[string][]*cluster.Group{"groups": append([]*cluster.Group{}, groups...)}, text); err != nil || a.dryRun || approved == waiting {
		return err
	}
	return fmt.Errorf("%d of the changes still await approval", waiting-approved)
}

func (a approveMany) say(text string) {
	if !a.output.isJSON() {
		fmt.Fprint(a.out, text)
	}
}

// agreed asks a person. In their place, --yes is enough for a harmless plan, and any other must be named by its token.
func (a approveMany) agreed(g *cluster.Group) (bool, error) {
	switch {
	case a.dryRun:
		return false, nil
	case a.yes:
		return g.Harmless() || a.only == g.Token, nil
	}
	question := fmt.Sprintf("Approve this for all %d?", len(g.Members))
	if len(g.Members) == 1 {
		question = fmt.Sprintf("Approve %s?", g.Members[0])
	}
	err := confirmApproval(a.cmd, question)
	if errors.Is(err, errDeclined) {
		return false, a.cmd.Context().Err()
	}
	return err == nil, err
}

// approve goes on past a member that it cannot approve, and counts those that it has.
func (a approveMany) approve(ctx context.Context, g *cluster.Group) (approved int) {
	for i := range g.Members {
		if err := a.ApproveMember(ctx, &g.Members[i]); err != nil {
			fmt.Fprintf(a.cmd.ErrOrStderr(), "purlin: %s: %s\n", g.Members[i], redact.Line(err.Error()))
			continue
		}
		approved++
	}
	return approved
}
