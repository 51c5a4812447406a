package terraform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/tfplan"
)

// risksOf says how a plan could lose data, or take what is another's. It names resources and attributes, and never a value.
func risksOf(plan *tfplan.Plan, stateless []string) []string {
	var risks []string
	for _, r := range plan.Resources {
		if r.Imported {
			risks = append(risks, "takes over "+r.Address)
		}
		if risk := riskOf(r); risk != "" && !listed(stateless, r) {
			risks = append(risks, risk)
		}
	}
	return risks
}

func riskOf(r tfplan.Resource) string {
	switch r.Action {
	case tfplan.Create, tfplan.Update, tfplan.Import, tfplan.Move:
		if r.Lost {
			return "creates the lost " + r.Address + " again, empty"
		}
		return ""
	case tfplan.Delete:
		return "deletes " + r.Address
	case tfplan.Replace:
		if len(r.ReplacePaths) == 0 {
			return "replaces " + r.Address
		}
		attributes := make([]string, len(r.ReplacePaths))
		for i, path := range r.ReplacePaths {
			attributes[i] = strings.Join(path, ".")
		}
		return "replaces " + r.Address + " (forced by " + strings.Join(attributes, ", ") + ")"
	}
	return "would " + string(r.Action) + " " + r.Address
}

// instanceKey matches the [0] or ["a"] of an address.
var instanceKey = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// listed reports whether a list has a resource's type, its address, or its address without the keys of instances.
func listed(list []string, r tfplan.Resource) bool {
	return slices.Contains(list, r.Type) || slices.Contains(list, r.Address) || slices.Contains(list, instanceKey.ReplaceAllString(r.Address, ""))
}
