package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/appimport"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import FILE",
		GroupID: groupClaims,
		Short:   "Make a claim of manifests, a Compose file or a Score file",
		Long: `Import prints a claim, and lists on standard error each thing that it left out
or changed. FILE holds rendered manifests, a Compose project or Score workloads.`,
		Example: `  helm template shop ./chart | purlin import - > claim.yaml
  purlin import compose.yaml --name shop --var TAG=2.0.1`,
		Args: needsArgs(1, "one FILE, or - for standard input"),
	}
	var options appimport.Options
	flags := addClaimFlags(cmd)
	cmd.Flags().Lookup("var").Usage = "a `NAME=VALUE` for a Compose file's ${NAME}; repeatable"
	cmd.Flags().Lookup("namespace").Usage = "the claim's namespace"
	cmd.Flags().StringVar(&options.Name, "name", "", "the claim's name (default: the release's or the project's)")
	cmd.Flags().StringVar(&options.App, "app", "", "the workload that becomes the app (default: the one reached from outside)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Reader, err = flags.reader(cmd); err != nil {
			return err
		}
		source := appimport.Source{Dir: filepath.Dir(args[0]), Variables: options.Reader.Variables}
		options.Reader.Variables = nil
		if args[0] == "-" {
			source.Text, err = io.ReadAll(cmd.InOrStdin())
		} else {
			source.Text, err = os.ReadFile(args[0])
		}
		if err != nil {
			return fmt.Errorf("cannot import: %w", err)
		}
		result, err := appimport.Import(cmd.Context(), source, options)
		if err != nil {
			return fmt.Errorf("cannot import %s: %w", args[0], err)
		}
		for _, note := range result.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		if _, err := cmd.OutOrStdout().Write(result.Claim); err != nil || len(result.Problems) == 0 {
			return err
		}
		return fmt.Errorf("the claim needs your edits before it passes vet:\n%w", result.Problems)
	}
	return cmd
}
