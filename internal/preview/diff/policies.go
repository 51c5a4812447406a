package diff

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// problemsOf says why the new side of a claim is invalid: it cannot be expanded, or the composer has refused a breach.
func (t *trial) problemsOf(p *simulate.Pair) claim.Problems {
	if p.After == nil {
		return nil
	}
	if p.After.Graph == nil {
		return p.After.Problems
	}
	return p.After.Locate(t.of(p.Name, "").refusals)
}

// warningsOf returns those of the new side that matter here: the breaches that are let through, and what else is new.
// It also reports whether any is new.
func warningsOf(p *simulate.Pair) (lines []string, anyNew bool) {
	before, after := graphOf(p.Before), graphOf(p.After)
	old, all := before.AllWarnings(), after.AllWarnings()
	for i, w := range all {
		isNew := !slices.ContainsFunc(old, func(o claim.Problem) bool { return o.String() == w.String() })
		if anyNew = anyNew || isNew; isNew || i < len(all)-len(after.Warnings) {
			lines = append(lines, w.String())
		}
	}
	return lines, anyNew
}
