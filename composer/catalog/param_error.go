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

// A ParamError is a constraint that only CUE could check, such as one between parameters.
type ParamError struct {
	Path claim.Path
	Why  string
}

func (e ParamError) Error() string { return e.Why }

// outOfBound picks the constraint out of CUE's wording.
var outOfBound = regexp.MustCompile(`\((?:out of bound|does not satisfy) (.*)\)$`)

func newParamError(params cue.Value, s *schema.Schema, err error) ParamError {
	const together = "is not allowed together with the other parameters"
	e := ParamError{Path: pathBelow(params, err), Why: together}
	for _, cause := range slices.Backward(cueerrors.Errors(err)) {
		format, args := cause.Msg()
		if m := outOfBound.FindStringSubmatch(fmt.Sprintf(format, args...)); m != nil {
			e.Why = "must satisfy " + m[1]
		}
	}
	if e.Why != together {
		return e
	}
	// What the schema could not check of the parameter itself is the likelier cause.
	for i, name := range e.Path {
		if s = cmp.Or(s.Fields[name], s.Elem); s == nil {
			break
		}
		if s.Type != schema.Object && len(s.Unread) > 0 {
			return ParamError{e.Path[:i+1], "must satisfy " + strings.Join(s.Unread, " and ")}
		}
	}
	return e
}
