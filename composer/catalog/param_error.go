package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A paramError is a constraint that only CUE could check, such as one between parameters.
type paramError struct {
	path claim.Path
	why  string
}

func (e paramError) Error() string { return e.why }

// outOfBound picks the constraint out of CUE's wording.
var outOfBound = regexp.MustCompile(`\((?:out of bound|does not satisfy) (.*)\)$`)

func newParamError(params cue.Value, s *schema.Schema, err error) paramError {
	const together = "is not allowed together with the other parameters"
	e := paramError{path: pathBelow(params, err), why: together}
	for _, cause := range slices.Backward(cueerrors.Errors(err)) {
		format, args := cause.Msg()
		if m := outOfBound.FindStringSubmatch(fmt.Sprintf(format, args...)); m != nil {
			e.why = "must satisfy " + m[1]
		}
	}
	if e.why != together {
		return e
	}
	// What the schema could not check of the parameter itself is the likelier cause.
	for i, name := range e.path {
		if s = cmp.Or(s.Fields[name], s.Elem); s == nil {
			break
		}
		if s.Type != schema.Object && len(s.Unread) > 0 {
			return paramError{e.path[:i+1], "must satisfy " + strings.Join(s.Unread, " and ")}
		}
	}
	return e
}
