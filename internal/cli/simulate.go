package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func newSimulate() *cobra.Command {
	var from string
	var fail []string
	cmd := &cobra.Command{
		Use:     "simulate PATH...",
		GroupID: groupClaims,
		Short:   "Show each claim's rollout step by step, with no cluster",
		Long: `Show each claim's rollout step by step, with no cluster.

It runs the same code that Purlin runs in a cluster, against simulated
controllers. Outputs are placeholders that never change, and every approval is
given. Use --from to see an update, and --fail to see what a failure holds back.

Claims that can affect each other are rolled out together, and --fail applies to
each. It exits with 1 if a claim does not end Ready, unless --fail asked for that.`,
		Example: `  purlin simulate examples/hello
  purlin simulate new.yaml --from old.yaml --fail infra.db`,
		Args: needsPaths,
	}
	flags, output := addClaimFlags(cmd), addFormat(cmd, "text", "json")
	cmd.Flags().StringVar(&from, "from", "", "start from the claims at this `PATH`, rolled out")
	cmd.Flags().StringArrayVar(&fail, "fail", nil, "make this `NODE`'s change fail; repeatable")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		read := flags.read
		if from != "" {
			read = flags.readWithPast
		}
		claims, err := read(cmd, paths...)
		if err != nil {
			return err
		}
		var olds []claimfile.Claim
		if from != "" {
			if olds, err = read(cmd, from); err != nil {
				return err
			}
		}
		if err := checkNodes(fail, slices.Concat(claims, olds)); err != nil {
			return err
		}
		var pairs []*simulate.Pair
		overlaid := claimfile.Overlaid(claims)
		for _, c := range claims {
			pairs = append(pairs, &simulate.Pair{Namespace: c.Namespace, Name: c.Name, Before: c.Namesake(olds), After: &c, Alone: overlaid[c.Namespace]})
		}
		stories, err := simulate.Tell(pairs, fail)
		if err != nil {
			return err
		}
		for _, note := range unshown(claims, olds, fail, stories) {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
		}
		if output.isJSON() {
			err = spell.WriteJSON(cmd.OutOrStdout(), stories)
		} else {
			err = writeStories(cmd.OutOrStdout(), stories)
		}
		if err == nil && len(fail) == 0 && slices.ContainsFunc(stories, func(s simulate.Story) bool { return s.Phase != claim.Ready }) {
			return errReported
		}
		return err
	}
	return cmd
}

func checkNodes(ids []string, claims []claimfile.Claim) error {
	known := claimfile.NodeIDs(claims)
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return usagef("--fail %s names no node; there are %s", id, strings.Join(known, ", "))
		}
	}
	return nil
}

// unshown names what was asked for, and is not in the stories.
func unshown(claims, olds []claimfile.Claim, fail []string, stories []simulate.Story) []string {
	var notes []string
	for _, namespace := range slices.Sorted(maps.Keys(claimfile.Overlaid(claims))) {
		notes = append(notes, fmt.Sprintf("namespace %s has a claim twice, so each of its claims is simulated alone", namespace))
	}
	for _, old := range olds {
		if old.Namesake(claims) == nil {
			notes = append(notes, fmt.Sprintf("%s/%s is only in --from; purlin diff shows what its removal does", old.Namespace, old.Name))
		}
	}
	if len(fail) > 0 && !slices.ContainsFunc(stories, func(s simulate.Story) bool { return s.Phase != claim.Ready }) {
		notes = append(notes, "--fail had no effect: an unchanged node is not released, and a CronJob's runs gate nothing")
	}
	return notes
}

func writeStories(out io.Writer, stories []simulate.Story) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, s := range stories {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s/%s in environment %s\n\n", s.Namespace, s.Name, s.Environment)
		for n, step := range s.Steps {
			number := strconv.Itoa(n + 1)
			for _, line := range step {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", number, line.Action, line.Node, line.Detail)
				number = ""
			}
		}
		if len(s.Steps) == 0 {
			fmt.Fprintln(w, "Nothing changes.")
		}
		fmt.Fprintf(w, "\n%s: %s\n", s.Phase, s.Message)
	}
	return w.Flush()
}
