package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cli/screen"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/cluster"
)

type statusCommand struct {
	*connection
	// name is empty for a list of claims.
	name        string
	output      *format
	filter      *filterFlags
	watch, wait bool
	timeout     time.Duration
	stderr      io.Writer
}

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [CLAIM]",
		GroupID: groupCluster,
		Short:   "Show where claims stand, what is in the way, and what to do",
		Long: `With a CLAIM, status draws its nodes as a tree, each below the deepest node that
it needs. Under a node that is in the way it shows the cause and the command to
run next. Lines that start with > quote what failed: Terraform's error, a runner
or a pod that cannot start, a failing probe, or a container's last ten lines.

A claim whose status is about an earlier generation shows as Progressing. A
deleted claim shows until its objects have gone, and --watch follows it to that
end. --watch looks once a second.

Without a CLAIM, it lists the claims that pass every filter, by any one of that
filter's values. --type passes a claim with an entry of that type, or a ref to
one.

It exits with 0 whatever the phase, unless --wait is given. Then it exits with 0
once the claim is Ready as it is now, and with 1 once it is Failed or Invalid,
or the time is up. It waits through AwaitingApproval and Degraded. Without a
CLAIM, it waits for all that it would list.

It needs get and list on claims. To show causes and teardowns, it also needs
them on Terraform objects, Usages, pods, events and Secrets, and get on
pods/log.

It removes control characters, and masks the values in the Secrets of the claim,
of claims whose entries it uses, and of the pod or runner. If you may not read
those Secrets, it shows no log or raw error.`,
		Example: `  purlin status -A
  purlin status -A --phase Failed,Degraded --catalog-version v2.0.0 --type postgres
  purlin status shop -n shop-prod --watch
  kubectl apply -f shop.yaml && purlin status shop --wait --timeout 20m`,
	}
	flags := addClusterFlags(cmd).withAllNamespaces(cmd)
	s := &statusCommand{output: addFormat(cmd, "text", "json"), filter: addFilterFlags(cmd).withPhases(cmd)}
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "show it again whenever it changes")
	cmd.Flags().BoolVar(&s.wait, "wait", false, "wait until it is Ready, Failed or Invalid")
	cmd.Flags().DurationVar(&s.timeout, "timeout", 0, "how long to wait or watch (default: no limit)")
	cmd.ValidArgsFunction = flags.completeClaim(nil)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 1 || slices.Contains(args, ""):
			return usagef("give one CLAIM, or none to list them")
		case len(args) == 1 && flags.all:
			return usagef("-A lists claims; to see %s, give its namespace with -n", args[0])
		case len(args) == 1 && s.filter.given():
			return usagef("filters narrow a list; leave them out, or leave out %s", args[0])
		case s.wait && len(s.filter.phases) > 0:
			return usagef("--wait waits for the phase Ready, so it takes no --phase")
		case s.timeout < 0 || s.timeout > 0 && !s.wait && !s.watch:
			return usagef("--timeout takes a positive duration, and --wait or --watch")
		}
		return s.filter.parse()
	}
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, args []string) error {
		if s.connection, s.stderr = conn, cmd.ErrOrStderr(); len(args) > 0 {
			s.name = args[0]
		}
		return s.run(cmd.Context())
	})
	return cmd
}

// run polls. A watch would miss most causes: pods and logs change while the claim does not.
func (s *statusCommand) run(ctx context.Context) error {
	const interval = time.Second
	var expired <-chan time.Time
	if s.timeout > 0 {
		expired = time.After(s.timeout)
	}
	claims, err := s.read(ctx)
	if err != nil {
		return err
	}
	var shown, complaint string
	for timeUp := false; ; {
		done, verdict := s.verdict(claims, timeUp)
		if done || s.watch {
			if shown, err = s.draw(ctx, claims, shown); err != nil {
				return err
			}
		}
		if done {
			return verdict
		}
		select {
		case <-ctx.Done():
			return s.interrupted()
		case <-expired:
			timeUp = true
		case <-time.After(interval):
		}
		switch fresh, err := s.read(ctx); {
		case err == nil:
			claims, complaint = fresh, ""
		case errors.Is(err, cluster.ErrNoClaim):
			claims[0], timeUp = claims[0].Gone(), true
		case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return err
		case ctx.Err() == nil && err.Error() != complaint: // An API server that restarts should not fail a release.
			complaint, shown = err.Error(), s.forget(shown)
			fmt.Fprintf(s.stderr, "purlin: %s; trying again\n", redact.Line(complaint))
		}
	}
}

// forget makes a terminal redraw once it has been written over.
func (s *statusCommand) forget(shown string) string {
	if s.screen.Width > 0 {
		return ""
	}
	return shown
}

func (s *statusCommand) interrupted() error {
	if s.wait {
		return errors.New("interrupted")
	}
	return nil
}

func (s *statusCommand) read(ctx context.Context) ([]*cluster.Claim, error) {
	if s.name != "" {
		cl, err := s.Follow(ctx, s.namespace, s.name)
		return []*cluster.Claim{cl}, err
	}
	list := s.FollowAll
	if s.wait { // A deleted claim will never be Ready.
		list = s.Claims
	}
	claims, err := list(ctx, s.namespace)
	return s.filter.Apply(claims), err
}

// verdict says whether to stop, and with what error.
func (s *statusCommand) verdict(claims []*cluster.Claim, timeUp bool) (bool, error) {
	if !s.wait {
		return !s.watch || timeUp, nil
	}
	unready, err := cluster.Unready(claims)
	if err != nil {
		return true, err
	}
	if unready != nil && timeUp {
		return true, fmt.Errorf("%s is still %s after %s", unready.Name, unready.Phase, s.timeout)
	}
	return unready == nil, nil
}

// draw prints the claims unless they look as they were last shown, and returns how they look.
func (s *statusCommand) draw(ctx context.Context, claims []*cluster.Claim, shown string) (string, error) {
	text, err := s.render(ctx, claims)
	if err != nil || text == shown || ctx.Err() != nil {
		return shown, err
	}
	var before string
	switch {
	case !s.watch || s.output.isJSON():
	case s.screen.Width > 0:
		before = screen.Clear
	case shown != "":
		before = "---\n"
	}
	_, err = io.WriteString(s.out, before+text)
	return text, err
}

func (s *statusCommand) render(ctx context.Context, claims []*cluster.Claim) (string, error) {
	var result any
	var text string
	if s.name != "" {
		r := s.Diagnose(ctx, claims[0])
		result, text = r, s.screen.Claim(r)
	} else {
		reports := make([]*cluster.Report, len(claims))
		for i, cl := range claims {
			reports[i] = cl.Report()
		}
		result, text = map[string][]*cluster.Report{"claims": reports}, s.screen.Claims(reports, s.namespace == "")
	}
	switch {
	case s.output.isJSON():
		var b bytes.Buffer
		err := spell.WriteJSON(&b, result)
		return b.String(), err
	case len(claims) == 0 && s.filter.given():
		return "No claims in " + s.where() + " pass the filters.\n", nil
	case len(claims) == 0:
		return "No claims in " + s.where() + ".\n", nil
	}
	return text, nil
}
