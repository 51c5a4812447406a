package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/catalogfile"
	"github.com/purlin-dev/purlin/internal/authoring/compat"
	"github.com/purlin-dev/purlin/internal/preview/diff"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

type catalogDiff struct {
	Changes []compat.Change `json:"changes"`
	// SameText is false if the CUE differs at all, which it may in ways that no change lists.
	SameText bool         `json:"sameText"`
	Claims   *diff.Report `json:"claims,omitempty"`
}

func newCatalogDiff() *cobra.Command {
	var flags claimFlags
	var paths []string
	var allow bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a new version of a catalog does to stored claims",
		Long: `Compare two versions of a catalog. Each is a folder, a pushed package or builtin.

It gives each change a level, and exits with 1 if any is breaking.

  breaking    A claim that OLD accepts could be refused, pruned or held. For
              example, a field, type or output is removed, a constraint is
              narrower, a floor rises, a condition on parameters or an entry of
              problems is new or different, a new default breaks a policy, two
              environments share a namespace, the runner takes a Secret's name,
              or a backend moves.
  changing    Such a claim may get other objects or a warning. For example, a
              policy is new or stricter, a default, value, rate or module folder
              differs, a module is edited, an output is new, or a guard in
              replaces comes or goes.
  compatible  Anything else, such as a policy that only warns, or a new optional
              field, type or environment.

Types, enums, bounds, lengths and patterns are compared by meaning. Any other
constraint is compared by its text, so a rewritten one counts as breaking. It
prints "no change" only if the CUE files and their modules are the same.

Each edited module is named with its types and, with --claims, its entries.
"purlin plan" shows what the edit does.

What a changed template does, as after "catalog init --refresh", shows only with
--claims. That lists the claims that would change, restart or lose something,
and shows an effect that several share once. It exits with 1 if any of them
would be refused or lose something. With --allow-breaking, only that counts.`,
		Example: `  purlin catalog diff registry.example.com/p/configuration-purlin:v1.0.0 platform
  kubectl get appwithinfras -A -o yaml | purlin catalog diff old new --claims -`,
		Args: needsArgs(2, "OLD and NEW, two catalogs"),
	}
	f, output := cmd.Flags(), addFormat(cmd, "text", "json")
	f.StringArrayVar(&paths, "claims", nil, "a `PATH` of claims to try with both; repeatable")
	f.BoolVar(&allow, "allow-breaking", false, "fail only for the given claims")
	flags.addAllButCatalog(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if allow && len(paths) == 0 {
			return usagef("--allow-breaking needs --claims, or nothing could fail")
		}
		flags.catalog = args[0]
		reader, err := flags.reader(cmd)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		next, err := catalogfile.Load(cmd.Context(), args[1])
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		result := catalogDiff{Changes: compat.Compare(reader.Catalog, next), SameText: reader.Catalog.SameText(next)}
		var claims []*graph.Graph
		if len(paths) > 0 {
			if result.Claims, claims, err = diff.Catalogs(reader, next, paths, cmd.ErrOrStderr()); err != nil {
				return err
			}
		}
		edited, err := editedModules(cmd, args, []*catalog.Catalog{reader.Catalog, next}, claims)
		if err != nil {
			return err
		}
		result.Changes = compat.Sorted(append(result.Changes, edited...))
		if err := output.writeLines(cmd.OutOrStdout(), result, result.lines()...); err != nil {
			return err
		}
		return result.verdict(allow)
	}
	return cmd
}

// editedModules compares the modules that come with two catalogs, and notes each source that only one has.
func editedModules(cmd *cobra.Command, locations []string, catalogs []*catalog.Catalog, claims []*graph.Graph) ([]compat.Change, error) {
	var sides [2]map[string][]modules.File
	for i := range sides {
		var err error
		if sides[i], err = catalogfile.Modules(cmd.Context(), locations[i], catalogs[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", locations[i], err)
		}
	}
	for i := range sides {
		for _, name := range slices.Sorted(maps.Keys(sides[i])) {
			if sides[1-i][name] == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "note: the source %s is not compared, as it does not come with %s\n", name, locations[1-i])
			}
		}
	}
	return compat.Modules(catalogs[1], sides[0], sides[1], claims), nil
}

func (d catalogDiff) lines() []string {
	var lines []string
	for _, c := range d.Changes {
		lines = append(lines, fmt.Sprintf("%-10s  %s: %s", c.Level, c.Path, c.Message))
	}
	switch {
	case d.SameText && len(lines) == 0:
		lines = []string{"no change"}
	case len(lines) == 0:
		lines = []string{"the CUE differs, but no schema, output or environment is narrower; only --claims shows what else it does"}
	}
	if d.Claims == nil {
		return lines
	}
	return append(lines, "", strings.TrimSuffix(d.Claims.GroupedText(), "\n"))
}

func (d catalogDiff) verdict(allowBreaking bool) error {
	switch {
	case d.Claims != nil && (d.Claims.Has(diff.Refuse) || d.Claims.Has(diff.Destroy)):
		return errors.New("a claim would be refused or lose something")
	case !allowBreaking && slices.ContainsFunc(d.Changes, func(c compat.Change) bool { return c.Level == compat.Breaking }):
		return errors.New("the change can break stored claims; to judge it by yours, add --claims PATH --allow-breaking")
	}
	return nil
}
