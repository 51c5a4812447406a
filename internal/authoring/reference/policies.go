package reference

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

func policyRow(p catalog.Policy) []string {
	var notes []string
	if p.Warns {
		notes = append(notes, "only warns")
	}
	if len(p.Exempt) > 0 {
		notes = append(notes, "not in "+codes(p.Exempt))
	}
	rule := prose(p.Message)
	if len(notes) > 0 {
		rule += " (" + strings.Join(notes, "; ") + ")"
	}
	return []string{code(p.Name), rule}
}

func rateRows(env catalog.Environment) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(env.Rates)) {
		var rates any
		_ = json.Unmarshal(env.Rates[name], &rates) // CUE wrote it.
		rows = append(rows, leaves(claim.Path{name}, rates)...)
	}
	return rows
}
