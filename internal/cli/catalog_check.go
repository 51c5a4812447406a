package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/catalogfile"
	"github.com/purlin-dev/purlin/internal/authoring/catalogtest"
	"github.com/purlin-dev/purlin/internal/authoring/scaffold"
	"github.com/purlin-dev/purlin/internal/tofu"
)

// This is "purlin catalog test": Go would take a file of that name for a test.

type testResult struct {
	// Terraform is the program that checked values, if any did.
	Terraform string              `json:"terraform,omitempty"`
	Checks    []catalogtest.Check `json:"checks"`
}

func newCatalogTest() *cobra.Command {
	var o catalogtest.Options
	cmd := &cobra.Command{
		Use:   "test [CATALOG]",
		Short: "Check a catalog, its modules and its sample claims",
		Long: `Check a catalog, with no cluster, network or credentials.

  The catalog must load, with no misspelt key.
  Each type is expanded for the least claim that uses it, in every environment
  that offers it. Its health rules and outputs must be able to hold.
  Each claim in tests/NAME.yaml must be valid, or give what NAME.want.yaml says:
    objects: parts that some object must have
    absent:  parts that none may have
    errors:  a piece of the text of each error
  In a part, name only what matters: the object's maps may have more keys, and
  its lists more items. A claim that needs its Namespace has it in its own file.
  Each module that is at hand must declare the variables that it is given, get
  those that it requires, and have the outputs, no more sensitive than stated.
  Each of its providers needs an exact version, or an entry in its
  .terraform.lock.hcl. The modules that it calls are not read.
  With tofu or terraform on PATH, the values must also pass the variables' own
  types and validations. Resources are not planned: "purlin plan" does that.

A source of modules is at hand if the catalog has a folder of its name, or if
--modules gives one. What cannot be checked is listed as skipped.`,
		Example: `  purlin catalog test platform
  purlin catalog test platform --modules acme=../terraform`,
	}
	location, folders, output := takeCatalog(cmd), addModules(cmd), addFormat(cmd, "text", "json")
	cmd.Flags().StringVar(&o.Environment, "env", "", "the environment of samples whose namespaces have none")
	cmd.Flags().StringVar(&o.Samples, "samples", "", "the folder of sample claims (default: CATALOG/tests)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, files, err := catalogfile.Open(cmd.Context(), *location)
		if err != nil {
			return err
		}
		if o.Modules, err = findModules(c, *location, *folders); err != nil {
			return err
		}
		if own := filepath.Join(o.Modules.Catalog, "tests"); o.Samples == "" && o.Modules.Catalog != "" && exists(own) {
			o.Samples = own
		}
		if !scaffold.Current(files) {
			fmt.Fprintln(cmd.ErrOrStderr(), `note: its copy of purlin.dev/std differs from this Purlin's, which "purlin catalog init --refresh" takes`)
		}
		if o.Catalog, o.Terraform = c, tofu.Find(); o.Terraform == "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "note: neither tofu nor terraform is on PATH, so values are not checked against the modules' types and validations")
		}
		checks, err := catalogtest.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		lines, failed := describeChecks(checks)
		err = output.writeLines(cmd.OutOrStdout(), testResult{o.Terraform, append([]catalogtest.Check{}, checks...)}, lines...)
		if err == nil && failed {
			return errReported
		}
		return err
	}
	return cmd
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func describeChecks(checks []catalogtest.Check) (lines []string, failed bool) {
	counts := map[catalogtest.Status]int{}
	for _, check := range checks {
		counts[check.Status]++
		lines = append(lines, fmt.Sprintf("%-4s  %s", check.Status, check.Subject))
		for _, message := range check.Messages {
			lines = append(lines, "      "+message)
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed, %d skipped", counts[catalogtest.Passed], counts[catalogtest.Failed], counts[catalogtest.Skipped])
	return append(lines, summary), counts[catalogtest.Failed] > 0
}
