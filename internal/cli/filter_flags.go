package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/cluster"
)

var listedPhases = []string{
	string(claim.Ready), string(claim.Progressing), string(claim.AwaitingApproval), string(claim.Degraded), string(claim.Failed), string(claim.Invalid), string(cluster.Deleting),
}

// filterFlags pick claims. The Filter is whole once parse has been called.
type filterFlags struct {
	cluster.Filter
	cmd      *cobra.Command
	selector string
	phases   []string
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{cmd: cmd}
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "only claims with these `LABELS`, as in kubectl")
	cmd.Flags().StringSliceVar(&f.CatalogVersions, "catalog-version", nil, "only claims at one of these `VERSIONS`")
	cmd.Flags().StringSliceVar(&f.Types, "type", nil, "only infra of one of these `TYPES`")
	return f
}

func (f *filterFlags) withPhases(cmd *cobra.Command) *filterFlags {
	cmd.Flags().StringSliceVar(&f.phases, "phase", nil, "only claims in one of these `PHASES`")
	_ = cmd.RegisterFlagCompletionFunc("phase", cobra.FixedCompletions(listedPhases, cobra.ShellCompDirectiveNoFileComp)) // The flag was just added.
	return f
}

// words returns the filters as they would be typed again.
func (f *filterFlags) words() []string {
	var words []string
	for _, flag := range [][2]string{
		{"selector", f.selector}, {"catalog-version", strings.Join(f.CatalogVersions, ",")}, {"type", strings.Join(f.Types, ",")}, {"phase", strings.Join(f.phases, ",")},
	} {
		if f.cmd.Flags().Changed(flag[0]) {
			words = append(words, "--"+flag[0], flag[1])
		}
	}
	return words
}

func (f *filterFlags) given() bool { return len(f.words()) > 0 }

func (f *filterFlags) parse() (err error) {
	// An empty filter is a variable that a script failed to set, and would pass every claim.
	words := f.words()
	if i := slices.Index(words, ""); i >= 0 {
		return usagef("%s is empty; give it a value, or leave it out", words[i-1])
	}
	if f.Labels, err = labels.Parse(f.selector); err != nil {
		return usagef("--selector %s: %w", f.selector, err)
	}
	for _, given := range f.phases {
		i := slices.IndexFunc(listedPhases, func(p string) bool { return strings.EqualFold(p, given) })
		if i < 0 {
			return usagef("--phase %s: a claim is one of %s", given, strings.Join(listedPhases, ", "))
		}
		f.Phases = append(f.Phases, claim.Phase(listedPhases[i]))
	}
	return nil
}
