package catalog

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// A template or a type is stock if all its text is that of this version's library. What such text reads is
// known, so it has the short ways of this file and of stencil.go. Any other may read anything, and is evaluated whole.
// A short way that fails gives way to the whole evaluation too, so each error is that one's.
//
// test/randomclaim checks that both ways give the same.

// stockWear divides the wear of a stock evaluation, of which CUE is not known to keep anything.
const stockWear = 16

// stockFiles holds the names that CUE gives to the files of a catalog's library. It is empty unless they are this version's.
type stockFiles map[string]bool

func stockFilesOf(files Files) stockFiles {
	own, dir := library(), "."
	if !maps.Equal(files, own) {
		dir = libraryDir
		carried := Files{}
		for name, text := range files {
			// CUE also takes a package's files from cue.mod/gen and cue.mod/usr, and from the folders above it.
			if strings.HasPrefix(name, "cue.mod/") && (strings.Contains(name, "/purlin.dev/") || strings.Count(name, "/") == 2) {
				carried[strings.TrimPrefix(name, libraryDir+"/")] = text
			}
		}
		if !maps.Equal(carried, own) {
			return nil
		}
	}
	stock := stockFiles{}
	for name := range own {
		stock[filepath.Join(root, filepath.FromSlash(path.Join(dir, name)))] = true
	}
	return stock
}

// hold reports whether each declaration of v is in the files, or only refers to a value of which that is true.
func (stock stockFiles) hold(v cue.Value) bool {
	const deepest = 8
	var within func(v cue.Value, depth int) bool
	within = func(v cue.Value, depth int) bool {
		return depth < deepest && !slices.ContainsFunc(conjuncts(v), func(part cue.Value) bool {
			if from, at := part.ReferencePath(); from.Exists() {
				return !within(from.LookupPath(at), depth+1)
			}
			return part.Source() == nil || !stock[part.Source().Pos().Filename()]
		})
	}
	return within(v, 0)
}

// markStock finds the catalog's stock templates and types. The identity is left out: its parameters hold names.
func (c *Catalog) markStock(v cue.Value, files Files) {
	stock := stockFilesOf(files)
	for _, t := range c.templates {
		t.stock = stock.hold(v.LookupPath(t.path))
	}
	for _, t := range c.types {
		t.stock = stock.hold(v.LookupPath(t.path))
	}
}

// withoutUnread leaves out each setting of the environment that the library reads only for a field that the entry lacks.
func (in PodInput) withoutUnread() PodInput {
	env := &in.Environment
	for field, setting := range map[string]*json.RawMessage{"routes": &env.Routes, "ports": &env.Expose, "metrics": &env.Metrics, "pool": &env.Pools} {
		if in.Spec[field] == nil || field == "routes" && len(object(in.Spec, field)) == 0 {
			*setting = nil
		}
	}
	return in
}

// demandOutput evaluates (template & {input: …}).output, for which CUE does only what the output needs. It returns nil on any fault.
func (c *Catalog) demandOutput(t *Template, input json.RawMessage, labels map[string]string) (out *Result) {
	names := t.path.Selectors()
	var template ast.Expr = ast.NewIdent(names[0].String())
	for _, name := range names[1:] {
		template = ast.NewSel(template, name.String())
	}
	output := ast.NewSel(ast.NewBinExpr(token.AND, template, ast.NewStruct("input", literal(input))), "output")
	_ = c.cue.use(cue.Path{}, func(catalog cue.Value) (int, error) { // The whole evaluation reports the fault.
		var raw rawOutput
		err := decode(catalog.Context().BuildExpr(output, cue.Scope(catalog)), &raw) //nolint:staticcheck // The expression must be built where its scope was.
		if err == nil {
			out, err = raw.finish(labels)
		}
		return (len(input) + out.size()) / stockWear, err
	})
	return out
}
