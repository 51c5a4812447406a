package catalog

import (
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/purlin-dev/purlin/composer/claim"
)

// wiredFile starts the name of the file that a wired parameter's stand-in seems to come from.
const wiredFile = "wired:"

// withWired returns the parameters as CUE, with a stand-in for each wired one. Left out,
// it would take its default, and the type would compute from a value that the module
// never gets. The stand-in is incomplete, and so is all that is computed from it.
func withWired(params map[string]any, wired []string) ast.Expr {
	all := literal(params)
	for _, name := range wired {
		standIn, _ := parser.ParseExpr(wiredFile+name, "{}.wired") // The text is constant.
		all = ast.NewBinExpr(token.AND, all, ast.NewStruct(ast.NewString(name), standIn))
	}
	return all
}

// blameWired returns the claim's fault if one of CUE's errors comes from a stand-in, and otherwise nil.
func blameWired(errs error) error {
	for _, err := range cueerrors.Errors(errs) {
		for _, place := range cueerrors.Positions(err) {
			if name, ok := strings.CutPrefix(place.Filename(), wiredFile); ok {
				return ParamError{claim.Path{name}, "cannot be wired, because the type computes from its value; give it as a parameter"}
			}
		}
	}
	return nil
}
