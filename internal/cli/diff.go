package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/diff"
)

// anyChange is the value of --fail-on that every difference meets.
const anyChange = "change"

func newDiff() *cobra.Command {
	var failOn []string
	var oldCatalog string
	cmd := &cobra.Command{
		Use:     "diff OLD NEW",
		GroupID: groupClaims,
		Short:   "Show what a change restarts, runs, retains or destroys",
		Long: `Show what replacing the claims at OLD with those at NEW would do, node by node
in release order. Each is a file, a folder, or -. One may hold no claim.

It needs no cluster: it rolls out OLD in a simulated one, applies NEW, and reports
what Purlin did. It shows each field that differs, and every field of what is new.
Text is compared by line, and an invisible character is spelt out, as \u202e.
References stay as typed, and a Secret's value shows as (sensitive) unless it is
one reference alone. If the environment has rates, the change in monthly price
follows each claim's name.

Effects after "approve" assume that the change is approved. "apply" also covers
the roles that go with the last access. "retain" and "destroy" cover entries,
manifests, and objects that a type no longer makes. perPod volumes are retained,
and the volumes in a cluster that an offloading leaves are destroyed. "refuse"
also covers a health rule that can never hold.

A question mark follows what happens only if an output changes, or if a cluster
is left, and --fail-on does not count that. A new offloading.clusterSelector is
sure to leave a cluster if no labels can match both it and the old one, and leaves
none if it matches all that the old one can. Under Retain, leaving needs approval.

It cannot know everything:

  - It takes OLD to be healthy. It knows of no state that was retained earlier,
    and of no name that something outside OLD and NEW has taken.
  - It does not look inside a Terraform module. Use "purlin plan" for that.
  - It simulates claims together if they share an entry or an offloading, or want
    the same name. An owner on neither side is taken to be healthy.
  - It knows no output's value. So wiring a parameter that cannot change shows as
    "refuse", and an output that an operator reports is taken never to change.

A breach of policy is judged as in a cluster: it is only a warning if OLD has it
too, and NEW makes it no worse.

It exits with 0 unless a claim is invalid or --fail-on is met. There, "restart"
includes "downtime". --fail-on takes "change", for any difference, or any of these:

  ` + strings.Join(effectNames(), ", "),
		Example: `  purlin diff old.yaml new.yaml
  git show main:shop.yaml | purlin diff - shop.yaml --fail-on destroy,refuse
  purlin diff base/claims claims -o markdown >> "$GITHUB_STEP_SUMMARY"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usagef("give OLD and NEW: each a file, a folder, or - for standard input")
			}
			if args[0] == "-" && args[1] == "-" {
				return usagef("only one of OLD and NEW can be standard input")
			}
			return nil
		},
	}
	flags, output := addClaimFlags(cmd), addFormat(cmd, "text", "json", "markdown")
	choices := append(effectNames(), anyChange)
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "exit 1 on any of these `EFFECTS`")
	cmd.Flags().StringVar(&oldCatalog, "old-catalog", "", "the catalog of OLD, if it differs from --catalog")
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // The flag was just added.

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		for _, name := range failOn {
			if !slices.Contains(choices, name) {
				return usagef("--fail-on %s must be one of %s", name, strings.Join(choices, ", "))
			}
		}
		oldFlags := *flags
		if cmd.Flags().Changed("old-catalog") {
			oldFlags.catalog = oldCatalog
		}
		before, after, err := readSides(cmd, &oldFlags, flags, paths)
		if err != nil {
			return err
		}
		report, err := diff.Compare(before, after)
		if err != nil {
			return err
		}
		if problems := report.Problems(); len(problems) > 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), strings.Join(problems, "\n"))
			return errReported
		}
		if err := output.writeReview(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		for _, name := range failOn {
			if report.Has(diff.Kind(name)) || name == anyChange && len(report.Claims) > 0 {
				return fmt.Errorf("--fail-on %s is met", name)
			}
		}
		return nil
	}
	return cmd
}

func effectNames() []string {
	var names []string
	for _, kind := range diff.Kinds {
		names = append(names, string(kind))
	}
	return names
}

// readWithPast is read for claims that are simulated on top of their old versions, which decide whether a breach of policy is tolerated.
func (c *claimFlags) readWithPast(cmd *cobra.Command, paths ...string) ([]claimfile.Claim, error) {
	r, err := c.reader(cmd)
	if err != nil {
		return nil, err
	}
	r.Tolerant = true
	return readValid(cmd, r, paths)
}

// readSides lets one side hold no claim. If neither holds any, a path is probably wrong.
func readSides(cmd *cobra.Command, oldFlags, newFlags *claimFlags, paths []string) (before, after []claimfile.Claim, err error) {
	before, oldErr := oldFlags.readWithPast(cmd, paths[0])
	after, newErr := newFlags.readWithPast(cmd, paths[1])
	for _, err := range []error{oldErr, newErr} {
		if err != nil && !errors.Is(err, claimfile.ErrNoClaims) {
			return nil, nil, err
		}
	}
	if oldErr != nil && newErr != nil {
		return nil, nil, fmt.Errorf("%w, and %w", oldErr, newErr)
	}
	return before, after, nil
}
