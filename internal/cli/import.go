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
		Long: `Make a claim of rendered manifests, a Compose project or Score workloads. The
content of FILE, or of standard input for -, tells which it is. The claim goes to
standard output, and each thing that was left out or changed to standard error.

  - The workload that is reached from outside becomes app, and others workers.
  - A Job, a CronJob, a Helm hook, or a Compose service that another waits to see
    completed, becomes a job.
  - A Service, Ingress, HTTPRoute, ServiceMonitor, autoscaler or disruption
    budget becomes fields of its workload.
  - A ConfigMap, or a small text file in a Compose project, becomes env or files.
  - A PersistentVolumeClaim, a named volume, or a writable folder of a Compose
    project, becomes an empty volume entry.
  - The official or Bitnami image of PostgreSQL, Redis or Valkey becomes an empty
    postgres or redis entry, and its clients get that entry's outputs.
  - Score's postgres, redis, s3, volume and route become entries and routes.
  - Another workload's host name, in a URL, before a port or in a variable such
    as DB_HOST, becomes a reference to its address.

A Secret's data is never printed. Any other value becomes a reference to the
Secret <claim>-secrets if its name, its flag or its place in a URL marks it as
secret, or if it repeats such a value. A secret with no such sign is copied as
text, so read the claim before you commit it.

A Compose file's variables come from its .env and from --var, never from your
shell. Its published ports stay inside the cluster until you add a route or
expose them.

A field that vet refuses, with the same --catalog and --env, is left out and
listed. If the claim is still invalid, as when a policy demands a field, import
prints the claim and its problems, and exits with 1.`,
		Example: `  helm template shop ./chart | purlin import - > claim.yaml
  kustomize build overlays/prod | purlin import - --name shop > claim.yaml
  purlin import compose.yaml --name shop --var TAG=2.0.1
  purlin import score.yaml`,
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
