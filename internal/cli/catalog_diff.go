package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/compat"
	"github.com/purlin-dev/purlin/internal/diff"
	"github.com/purlin-dev/purlin/internal/source"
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

A change is breaking if a claim that OLD accepts could be refused, pruned or
held; changing if such a claim may get other objects, as from a new default;
and otherwise compatible. It exits with 1 on a breaking change.

What a changed template does shows only with --claims, which lists the claims
that would change, restart or lose something. It exits with 1 if any of them
would be refused or lose something.`,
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
		next, err := loadCatalog(cmd.Context(), args[1])
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		result := catalogDiff{Changes: compat.Compare(reader.Catalog, next), SameText: reader.Catalog.SameText(next)}
		if len(paths) > 0 {
			if result.Claims, err = diffClaims(reader, next, paths, cmd.ErrOrStderr()); err != nil {
				return err
			}
		}
		if err := output.writeLines(cmd.OutOrStdout(), result, result.lines()...); err != nil {
			return err
		}
		return result.verdict(allow)
	}
	return cmd
}

// diffClaims expands the claims with the reader's catalog and then with the next.
func diffClaims(reader source.Reader, next *catalog.Catalog, paths []string, warnings io.Writer) (*diff.Report, error) {
	var stdin bytes.Buffer
	reader.Stdin = io.TeeReader(reader.Stdin, &stdin)
	before, err := reader.Read(paths...)
	if err != nil {
		return nil, err
	}
	// A file that cannot be parsed may hold any claim, so a report without it would say too little.
	own := 0
	for _, c := range before.Claims {
		own += len(c.Problems)
	}
	if len(before.Problems) > own {
		return nil, fmt.Errorf("cannot read the claims:\n%w", before.Problems)
	}
	reader.Catalog, reader.Stdin = next, &stdin
	after, err := reader.Read(paths...)
	if err != nil {
		return nil, err
	}
	// A claim that neither version accepts is no fault of the change.
	var was, is []source.Claim
	for i, c := range before.Claims {
		if i >= len(after.Claims) {
			return nil, errors.New("the claims changed while they were read")
		}
		if c.Graph == nil && after.Claims[i].Graph == nil {
			fmt.Fprintf(warnings, "note: %s/%s is left out, as neither version accepts it: %s\n", c.Namespace, c.Name, c.Problems[0])
			continue
		}
		was, is = append(was, c), append(is, after.Claims[i])
	}
	report, err := diff.Compare(was, is)
	return &report, err
}

func (d catalogDiff) lines() []string {
	var lines []string
	for _, c := range d.Changes {
		lines = append(lines, fmt.Sprintf("%-10s  %s: %s", c.Level, c.Path, c.Message))
	}
	switch {
	case d.SameText:
		lines = []string{"no change"}
	case len(lines) == 0:
		lines = []string{"the CUE differs, but no schema, output or environment is narrower; only --claims shows what else it does"}
	}
	if d.Claims == nil {
		return lines
	}
	return append(lines, "", strings.TrimSuffix(d.Claims.Text(), "\n"))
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
