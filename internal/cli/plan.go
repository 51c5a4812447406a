package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/plan"
)

// planFlags say what to plan with.
type planFlags struct {
	state, kubeconfig, context, program, failOn, save string
	stateFiles                                        []string
}

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan PATH...",
		GroupID: groupClaims,
		Short:   "Run a real OpenTofu or Terraform plan for each infra entry",
		Long: `Run a real OpenTofu or Terraform plan for each infra entry, in release order.
Nothing is applied, and progress goes to standard error. Entries that have left
the claim are not planned: "purlin diff" shows what happens to them.

Modules: the built-in ones are in this program, and a catalog's own are in its
folder. Give a checkout of any other source with --modules. Symbolic links are
left out, as Flux leaves them out. In an OCIRepository, a link to a file of the
source is followed, as "purlin package" follows it.

State: plans start from no state, and contact no cluster or backend for one,
unless you say otherwise. --state live reads the state's Secret, which takes get
on Secrets, and on claims for a ref. It can also pull from an s3, http or local
backend. Other backends are refused, since opening some of them writes.
--state-file takes what "tofu state pull" prints. With several claims, write its
NODE as NAMESPACE/CLAIM/NODE. The real state is never locked or written. Each node
says which state it started from, and fails if that state cannot be read.

Unknown values: an output that is new, or that an earlier plan changes, is
unknown to the plans that use it. So is an output of a type made of objects, and
that of a ref unless its owner is in PATH or the state is live. Only the wired
part of a variable is unknown, but none of its validation blocks is checked. A
node whose count or for_each needs an unknown value is deferred: it has no plan
until the node before it is applied. A replacement that an unknown value forces
may turn out not to be needed.

Secrets: a value shows as (sensitive) if its module or provider marks it, if it
is a sensitive value of any node's state, plan or inputs, or if it contains one
of four characters or more. Errors are masked in the same way, and a line with a
shorter secret is withheld. If a module takes or returns a secret without marking
it, none of its values is shown.

Modules run on this machine, with your credentials and variables, except for
TF_VAR_*, TF_CLI_ARGS*, TF_LOG* and TF_DATA_DIR. The runner's variables are not
used. Copies of the state, variables and plan are kept in a private folder under
$TMPDIR until each node is done. A kill or a second interrupt leaves it there.

It exits with 1 if a plan fails, or if a declared output is missing from its
module, or is sensitive there and declared plain. With --fail-on, a node that has
no plan counts too. A breach of policy is only a warning.`,
		Example: `  purlin plan examples/hello
  purlin plan claims/ --state live --context prod -o markdown
  purlin plan claims/ --state live --modules modules=../modules --fail-on destroy
  purlin plan claims/ --save plans`,
		Args: needsPaths,
	}
	flags, folders, output := addClaimFlags(cmd), addModules(cmd), addFormat(cmd, "text", "json", "markdown")
	var p planFlags
	f := cmd.Flags()
	f.StringVar(&p.state, "state", "none", "start from none, or from the live state")
	f.StringArrayVar(&p.stateFiles, "state-file", nil, "a `NODE=FILE` to start from instead; repeatable")
	f.StringVar(&p.kubeconfig, "kubeconfig", "", "the kubeconfig for --state live")
	f.StringVar(&p.context, "context", "", "its context (default: the current one)")
	f.StringVar(&p.program, "tofu", "", "the program to run (default: tofu, or terraform)")
	f.StringVar(&p.failOn, "fail-on", "", "exit 1 if the plans hold a destroy, or any change")
	f.StringVar(&p.save, "save", "", "write each plan as JSON, without its secrets, to a new `DIR`")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options, err := p.options()
		if err != nil {
			return err
		}
		options.Progress = func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), line) }
		r, err := flags.reader(cmd)
		if err != nil {
			return err
		}
		finder, err := findModules(r.Catalog, flags.catalog, *folders)
		if err != nil {
			return err
		}
		options.Sources = plan.Sources(r.Catalog, finder)
		r.Tolerant = true // A cluster may tolerate a breach, and a plan changes nothing.
		if options.Cluster != nil {
			r.LiveNamespace = func(name string) (map[string]any, error) {
				return options.Cluster.Get(cmd.Context(), "", claim.ObjectRef{APIVersion: "v1", Kind: "Namespace", Name: name})
			}
		}
		claims, err := readValid(cmd, r, paths)
		if err != nil {
			return err
		}
		var graphs []*graph.Graph
		for _, c := range claims {
			graphs = append(graphs, c.Graph)
			for _, breach := range c.Locate(c.Graph.Refusals(claim.Status{})) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", breach)
			}
		}
		report, err := plan.Run(cmd.Context(), graphs, options)
		if err != nil {
			return err
		}
		if err := output.writeReview(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		switch total := report.Total(); {
		case report.HasProblems():
			return errReported
		case p.failOn == "destroy" && total.Destroy > 0, p.failOn == "change" && total != tfplan.Counts{}:
			return fmt.Errorf("--fail-on %s is met: %s", p.failOn, total)
		case p.failOn != "" && !report.Complete():
			return fmt.Errorf("--fail-on %s cannot be ruled out, since a node has no plan", p.failOn)
		}
		return nil
	}
	return cmd
}

func (p planFlags) options() (plan.Options, error) {
	o := plan.Options{Program: p.program, Env: os.Environ(), SaveDir: p.save, StateFiles: map[string]string{}}
	switch {
	case p.failOn != "" && p.failOn != "destroy" && p.failOn != "change":
		return o, usagef("--fail-on must be destroy or change")
	case p.state == "live":
		o.Cluster = plan.Connect(p.kubeconfig, p.context)
	case p.state != "none":
		return o, usagef("--state must be none or live; for a file, use --state-file NODE=FILE")
	case p.kubeconfig != "" || p.context != "":
		return o, usagef("--kubeconfig and --context need --state live")
	case p.failOn == "destroy" && len(p.stateFiles) == 0:
		return o, usagef("--fail-on destroy needs --state live or --state-file: with no state, nothing is ever destroyed")
	}
	for _, s := range p.stateFiles {
		id, file, _ := strings.Cut(s, "=")
		if id == "" || file == "" {
			return o, usagef("--state-file %s must have the form NODE=FILE", s)
		}
		o.StateFiles[id] = file
	}
	return o, nil
}
