package cluster

import (
	"errors"
	"fmt"

	"github.com/purlin-dev/purlin/composer/claim"
)

// Unready returns the report of a claim that is not Ready yet, or nil if all are.
// It is an error if waiting is of no use: there is no claim, or one is Failed, Invalid or Deleted.
func Unready(claims []*Claim) (*Report, error) {
	if len(claims) == 0 {
		return nil, errors.New("there is no claim to wait for")
	}
	var unready *Report
	for _, cl := range claims {
		switch r := cl.Report(); r.Phase {
		case claim.Ready:
		case claim.Failed, claim.Invalid, Deleted:
			return nil, fmt.Errorf("%s is %s", r.Name, r.Phase)
		default:
			unready = r
		}
	}
	return unready, nil
}
