package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/rollout"
)

func newRollout() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollout",
		GroupID: groupPlatform,
		Short:   "Move the cluster's claims to a catalog version, in waves",
		Long: `A rollout moves the claims of the stable channel to a version of the catalog
that was published with "purlin package --channel none". Each wave of namespaces
begins once the one before is Ready, and too many failures stop it.

Its state is in the cluster. start, resume and undo drive it until it ends, and
may be interrupted and run again anywhere. They take the ClusterRole
purlin:rollout, through a ClusterRoleBinding. That role cannot approve a plan.

A rollout writes these:

  The ConfigMap purlin-rollout in purlin-system holds the two versions, the
  flags, the phase and the wave. rbac/rollout.yaml makes it, and the role.

  From its move to the rollout's end, each claim is pinned with
  compositionUpdatePolicy: Manual and the new compositionRevisionRef. Its
  annotation platform.purlin.dev/rollout says how it stood before.

  At the end, the new revision of the Composition gets the label of the stable
  channel, and all others lose it. So applying an older Composition again moves
  no claim.`,
		Example: `  purlin rollout start v2.0.0 --wave '*-dev' --wave '*-staging'
  purlin rollout status
  purlin rollout undo`,
		SuggestionsMinimumDistance: 2,
		RunE:                       needsSubcommand,
	}
	cmd.AddCommand(newRolloutStart(), newRolloutStatus(), newRolloutPause(), newRolloutResume(), newRolloutUndo())
	return cmd
}

// A rolloutCommand is what the subcommands have to work with.
type rolloutCommand struct {
	*connection
	cmd    *cobra.Command
	output *format
}

func withRollout(cmd *cobra.Command, do func(context.Context, rolloutCommand, []string) error) *cobra.Command {
	flags, output := addClusterFlags(cmd), addFormat(cmd, "text", "json")
	flags.all = true
	_ = cmd.Flags().MarkHidden("namespace") // The flag was just added.
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, args []string) error {
		if cmd.Flags().Changed("namespace") {
			return usagef("a rollout is of the whole cluster, so it takes no namespace; --wave says which go first")
		}
		return do(cmd.Context(), rolloutCommand{conn, cmd, output}, args)
	})
	return cmd
}

// addPlanFlags returns a function that puts the flags which were given into a plan.
func addPlanFlags(cmd *cobra.Command) func(*rollout.Plan) {
	var waves []string
	given, f := rollout.DefaultPlan(), cmd.Flags()
	f.StringArrayVar(&waves, "wave", nil, "the `PATTERNS` of a wave's namespaces, with commas; repeatable")
	f.IntVar(&given.MaxFailures, "max-failures", given.MaxFailures, "how many claims may fail, in all waves together")
	f.IntVar(&given.Parallel, "parallel", given.Parallel, "how many claims move at once")
	f.DurationVar(&given.Soak.Duration, "soak", given.Soak.Duration, "how long to watch a wave once it is Ready")
	f.DurationVar(&given.ClaimTimeout.Duration, "claim-timeout", given.ClaimTimeout.Duration, "how long a claim may be Progressing before it fails")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, wave := range waves {
			given.Waves = append(given.Waves, strings.Split(strings.ReplaceAll(wave, " ", ""), ","))
		}
		return given.Check()
	}
	return func(p *rollout.Plan) {
		for name, set := range map[string]func(){
			"wave":          func() { p.Waves = given.Waves },
			"max-failures":  func() { p.MaxFailures = given.MaxFailures },
			"parallel":      func() { p.Parallel = given.Parallel },
			"soak":          func() { p.Soak = given.Soak },
			"claim-timeout": func() { p.ClaimTimeout = given.ClaimTimeout },
		} {
			if f.Changed(name) {
				set()
			}
		}
	}
}

func newRolloutStart() *cobra.Command {
	var req rollout.Request
	cmd := &cobra.Command{
		Use:   "start VERSION --wave PATTERNS...",
		Short: "Begin a rollout, and drive it to its end",
		Long: `Start moves claims to VERSION, wave by wave. A namespace is in the first --wave
that matches it, and the others go last. A pattern that matches no namespace is
refused. A claim that is created meanwhile starts at the old version, and moves
once its wave has begun.

After the last wave, VERSION becomes that of the stable channel, so new claims
get it too. If no version is in that channel, as in a cluster that was rebuilt
from Git, that happens at once. It exits with 0 once the channel has VERSION,
and with 1 if the rollout stops, or someone undoes it.

To run it again continues the rollout, with any flags that are given.

A cluster has one rollout at a time. Another VERSION takes the place of a
rollout that has stopped or, with --replace, of any. Claims that had moved stay
there until their wave comes again, and undo returns them to the version before
both. With --replace, the version that an unfinished rollout started from undoes
that rollout.`,
		Example: `  purlin rollout start v2.0.0 --wave '*-dev' --wave '*-staging' --max-failures 2`,
		Args: cobra.MatchAll(needsArgs(1, "the VERSION of a catalog, such as v2.0.0"), func(_ *cobra.Command, args []string) error {
			if args[0] == "" || len(validation.IsValidLabelValue(args[0])) > 0 {
				return usagef("%q is no version; give the --tag or the version that purlin package printed", args[0])
			}
			return nil
		}),
	}
	req.Adjust = addPlanFlags(cmd)
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "take the place of a rollout that is under way")
	return withRollout(cmd, func(ctx context.Context, c rolloutCommand, args []string) error {
		req.Version = args[0]
		state, err := c.Rollout().Start(ctx, req)
		if errors.Is(err, rollout.ErrCurrent) {
			result := rollout.Report{State: rollout.State{To: rollout.Catalog{Version: req.Version}, Phase: rollout.Complete}, Claims: []rollout.ClaimReport{}}
			return c.show(c.output, result, c.screen.Text("Nothing was moved: %s.", err))
		}
		return c.drive(ctx, state, err)
	})
}

func newRolloutResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Go on with a rollout that was paused, stopped or interrupted",
		Long: `Resume drives the rollout to its end, with any flags that are given. It judges
each claim afresh, so it stops again while more have failed than the budget.`,
		Example: `  purlin rollout resume --max-failures 3`,
		Args:    cobra.NoArgs,
	}
	adjust := addPlanFlags(cmd)
	return withRollout(cmd, func(ctx context.Context, c rolloutCommand, _ []string) error {
		state, err := c.Rollout().Resume(ctx, adjust)
		return c.drive(ctx, state, err)
	})
}

func newRolloutUndo() *cobra.Command {
	return withRollout(&cobra.Command{
		Use:   "undo",
		Short: "Give every claim the version that it had",
		Long: `Undo takes back the last rollout, finished or not, for all its claims at once.
Each Terraform plan is read as any other, so one that would destroy what the new
version made waits for approval. A claim that has begun to use a new parameter
is Invalid, and keeps what it has. Undo waits for the claims. It names each one
that has failed or waits for approval, and then exits with 1.`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c rolloutCommand, _ []string) error {
		state, err := c.Rollout().Undo(ctx)
		return c.drive(ctx, state, err)
	})
}

func newRolloutPause() *cobra.Command {
	return withRollout(&cobra.Command{
		Use:   "pause",
		Short: "Move no more claims until it is resumed",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, c rolloutCommand, _ []string) error {
		if _, err := c.Rollout().Pause(ctx); err != nil {
			return err
		}
		return c.status(ctx)
	})
}

func newRolloutStatus() *cobra.Command {
	return withRollout(&cobra.Command{
		Use:   "status",
		Short: "Show each wave, and the claims that are in the way",
		Long: `Status shows each wave, and the claims that are in the way. It changes nothing.
"purlin status -A" and "kubectl get appwithinfras -A" show each claim's version.

A wave waits for these claims:

  Pending           It has not moved yet. One that is in the middle of a release
                    moves when that ends, or after --claim-timeout.
  Moving            It has moved, and is Progressing.
  AwaitingApproval  A change needs a person. The wave waits with no time limit.

It goes on past these:

  Ready             It is Ready at the new version and its current generation.
  Failed            It is Failed, Invalid or Degraded, has timed out, or has
                    lost its pin. More than --max-failures stop the rollout.
  Excused           It was not Ready before it moved, and no other node has
                    broken since. Or it has crossplane.io/paused.
  Skipped           It is pinned by hand, or follows another channel. The
                    rollout never touches it.

Claims of earlier waves are watched to the end, so one that fails late counts
too. If a wave has only excused claims, nothing shows that the version works,
so they count as failed, unless the wave is the last.`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c rolloutCommand, _ []string) error { return c.status(ctx) })
}

func (c rolloutCommand) status(ctx context.Context) error {
	report, err := c.Rollout().Status(ctx)
	if err != nil {
		return err
	}
	return c.show(c.output, report, c.screen.Rollout(report))
}

// drive takes the result of steering, and runs the rollout. Progress goes to standard error, once for each change.
func (c rolloutCommand) drive(ctx context.Context, state rollout.State, err error) error {
	if err != nil {
		return err
	}
	var last string
	report, err := c.Rollout().Run(ctx, state, func(r *rollout.Report, err error) {
		var line string
		if err != nil {
			line = "purlin: " + redact.Line(err.Error()) + "; trying again\n"
		} else {
			line = c.screen.RolloutLine(r)
		}
		if line != last {
			last = line
			fmt.Fprint(c.cmd.ErrOrStderr(), line)
		}
	})
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; no more claims move until purlin rollout resume")
	case err != nil:
		return err
	}
	if err := c.show(c.output, report, c.screen.Rollout(report)); err != nil {
		return err
	}
	unwell := len(report.With(rollout.Failed)) + len(report.With(rollout.AwaitingApproval))
	switch {
	case report.Phase == rollout.Stopped:
		return fmt.Errorf("the rollout of %s has stopped: %s", report.To, report.Message)
	case report.Wanted() != state.Wanted():
		return fmt.Errorf("the rollout of %s was undone", report.To)
	case report.Phase == rollout.Undone && unwell > 0:
		return fmt.Errorf("every claim follows %s again, but not all are Ready", report.From)
	}
	return nil
}
