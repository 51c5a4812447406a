package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/cluster"
)

func newCheck() *cobra.Command {
	var account string
	cmd := &cobra.Command{
		Use:     "check",
		GroupID: groupCluster,
		Short:   "Check that all that Purlin needs is installed and permitted",
		Long: `Check looks at the cluster, and at what the installed catalog needs in one
namespace, and says how to fix what is missing. It changes nothing.

In the cluster it checks Kubernetes, Crossplane, Flux and tofu-controller; the
claim's kind; the Composition and its catalog; that the channel stable has a
version; the Function; each kind that the catalog makes, and Crossplane's rights
on it; and the admission policies. It reads a controller's version from the tag
of its image.

In the namespace it checks the environment; the runner's account, rights,
Service and Secrets; each module source; the account that applies manifests; and
your own rights.

It does not call the function, and does not try the cloud credentials.

It exits with 1 if a check fails. A warning is about something that only some
claims need, and a ? is a check that you have no right to make.`,
		Example:           `  purlin check -n shop-prod`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, output := addClusterFlags(cmd), addFormat(cmd, "text", "json")
	cmd.Flags().StringVar(&account, "crossplane-account", "", "if not crossplane-system/crossplane, its `NS/NAME`")
	cmd.RunE = flags.run(func(cmd *cobra.Command, conn *connection, _ []string) error {
		crossplane := cluster.Account{Namespace: "crossplane-system", Name: "crossplane"}
		if account != "" {
			if crossplane.Namespace, crossplane.Name, _ = strings.Cut(account, "/"); crossplane.Namespace == "" || crossplane.Name == "" {
				return usagef("--crossplane-account %s must have the form NAMESPACE/NAME", account)
			}
		}
		findings, err := conn.Check(cmd.Context(), conn.namespace, crossplane)
		if err != nil {
			return err
		}
		results := map[cluster.Result]int{}
		for _, f := range findings {
			results[f.Result]++
		}
		summary := fmt.Sprintf("\n%d passed, %d failed, %s", results[cluster.Pass], results[cluster.Fail], spell.Count(results[cluster.Warn], "warning"))
		if n := results[cluster.Unknown]; n > 0 {
			summary += fmt.Sprintf(", %d not checked", n)
		}
		err = conn.show(output, map[string][]cluster.Finding{"findings": findings}, conn.screen.Findings(findings)+summary+".\n")
		if err == nil && results[cluster.Fail] > 0 {
			return errReported
		}
		return err
	})
	return cmd
}
