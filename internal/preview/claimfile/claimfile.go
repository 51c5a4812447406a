// Package claimfile reads claims from files, folders and standard input, and
// expands them. Every command that takes a PATH goes through it.
package claimfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// ErrNoClaims is the error for a path that holds no claim.
var ErrNoClaims = errors.New("no " + claim.Kind + " claim")

// A Reader reads and expands claims.
type Reader struct {
	Catalog *catalog.Catalog
	// Environment serves the namespaces that the catalog gives none.
	Environment string
	// Namespace is that of claims that name none. It defaults to "default".
	Namespace string
	// Variables are substituted for ${NAME}, as Flux would.
	Variables map[string]string
	// Namespaces are paths to read only Namespaces from, besides those that stand among the claims.
	Namespaces []string
	// LiveNamespace, if it is set, returns a cluster's Namespace, or nil. It is asked for those that no file has.
	LiveNamespace func(name string) (map[string]any, error)
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Tolerant gives a claim its graph although it breaks a policy, for a caller that judges it by its past.
	Tolerant bool
}

// A Claim is one claim, and its graph if it has no problems.
type Claim struct {
	claim.Document
	Graph *graph.Graph
	// unplaced says that nothing named its namespace.
	unplaced bool
}

// A Result is all that some paths hold.
type Result struct {
	Claims []Claim
	// Problems holds those of every file and claim, in the order of their places.
	Problems claim.Problems

	namespaces []claim.NamespaceDocument
}

// Read returns the claims at paths. It is ErrNoClaims if they hold none, or if one holds neither a claim nor a Namespace.
func (r Reader) Read(paths ...string) (Result, error) {
	var result Result
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return Result{}, err
		}
		before := len(result.Claims) + len(result.Problems) + len(result.namespaces)
		for _, file := range files {
			if err := r.readFile(file, file != path, &result); err != nil {
				return Result{}, err
			}
		}
		if len(result.Claims)+len(result.Problems)+len(result.namespaces) == before {
			return Result{}, fmt.Errorf("%s holds %w", displayName(path), ErrNoClaims)
		}
	}
	if len(paths) > 0 && len(result.Claims)+len(result.Problems) == 0 {
		return Result{}, fmt.Errorf("%s holds %w", displayName(paths[0]), ErrNoClaims)
	}
	known, err := r.namespacesWith(result.namespaces)
	if err != nil {
		return Result{}, err
	}
	if err := r.expandAll(result.Claims, known); err != nil {
		return Result{}, err
	}
	result.gatherProblems()
	return result, nil
}

// filesAt returns a file, or the YAML and JSON files below a folder.
func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return []string{path}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read claims: %w", err)
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(d.Name(), ".") && d.IsDir():
			return fs.SkipDir
		case !d.IsDir() && !strings.HasPrefix(d.Name(), ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read claims in %s: %w", path, err)
	}
	return files, nil
}

func displayName(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	return path
}

func (r Reader) readFile(file string, inFolder bool, into *Result) error {
	in := r.Stdin
	if file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return fmt.Errorf("cannot read claims: %w", err)
		}
		defer f.Close()
		in = f
	}
	text, err := io.ReadAll(io.LimitReader(in, claim.MaxFileBytes+1))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", displayName(file), err)
	}
	docs, err := claim.Read(displayName(file), bytes.NewReader(text), variables(r.Variables).substitute)
	var problems claim.Problems
	if err != nil && !errors.As(err, &problems) {
		return err
	}
	// A folder may hold files that are not YAML until another tool has rendered them.
	if !inFolder || mentionsClaims(text) {
		into.Problems = append(into.Problems, problems...)
	}
	into.namespaces = append(into.namespaces, claim.ReadNamespaces(displayName(file), bytes.NewReader(text), variables(r.Variables).substitute)...)
	for _, d := range docs {
		unplaced := d.Namespace == "" && r.Namespace == ""
		d.Namespace = cmp.Or(d.Namespace, r.Namespace, "default")
		into.Claims = append(into.Claims, Claim{Document: d, unplaced: unplaced})
	}
	return nil
}

// mentionsClaims looks past the zero bytes of UTF-16.
func mentionsClaims(text []byte) bool {
	s := strings.ReplaceAll(string(text), "\x00", "")
	return strings.Contains(s, claim.Kind) || strings.Contains(s, claim.Group) || len(text) > claim.MaxFileBytes
}

func (result *Result) gatherProblems() {
	for _, c := range result.Claims {
		result.Problems = append(result.Problems, c.Problems...)
	}
	slices.SortStableFunc(result.Problems, func(a, b claim.Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}
