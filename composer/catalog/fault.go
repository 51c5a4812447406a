package catalog

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
)

// plain rewrites CUE's errors for a catalog's author: a line each, with the
// place in the author's own files.
func plain(err error) error {
	if err == nil {
		return nil
	}
	const most = 10
	var lines []string
	all := cueerrors.Errors(cueerrors.Sanitize(cueerrors.Promote(err, "")))
	for _, e := range all {
		// That line only announces the ones for each alternative.
		if format, _ := e.Msg(); len(all) > 1 && strings.Contains(format, "in empty disjunction") {
			continue
		}
		line := e.Error()
		if place := bestPlace(cueerrors.Positions(e)); place.IsValid() {
			line = place.String() + ": " + line
		}
		if len(lines) < most && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return errors.New(strings.ReplaceAll(strings.Join(lines, "\n"), root+string(filepath.Separator), ""))
}

// bestPlace prefers the author's files to the library, and in them a value to
// the start of a line, which is where the library is embedded.
func bestPlace(places []token.Pos) token.Pos {
	best, bestRank := token.NoPos, 0
	for _, p := range places {
		rank := 3
		switch {
		case !strings.HasPrefix(p.Filename(), root):
			rank = 0
		case strings.Contains(filepath.ToSlash(p.Filename()), libraryDir):
			rank = 1
		case p.Column() == 1:
			rank = 2
		}
		if rank > bestRank {
			best, bestRank = p, rank
		}
	}
	return best
}

// faultAt returns an error about the catalog's value v.
func faultAt(v cue.Value, format string, args ...any) error {
	places := []token.Pos{v.Pos()}
	for _, c := range conjuncts(v) {
		places = append(places, c.Pos())
	}
	return plain(cueerrors.Newf(bestPlace(places), "%s: %s", v.Path(), fmt.Sprintf(format, args...)))
}
