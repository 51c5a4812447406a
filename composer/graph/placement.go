package graph

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Overlaps reports whether a cluster could have labels that both placements select.
func (p Placement) Overlaps(q Placement) bool {
	both := slices.Concat(p.requirements(), q.requirements())
	return !slices.ContainsFunc(both, func(r labels.Requirement) bool { return len(examples(r.Key(), both, nil)) == 0 })
}

// Covers reports whether p selects every cluster that q could.
func (p Placement) Covers(q Placement) bool {
	narrow := q.requirements()
	for _, r := range p.requirements() {
		for _, set := range examples(r.Key(), narrow, r.ValuesUnsorted()) {
			if !r.Matches(set) {
				return !q.Overlaps(q) // Unless q selects nothing, for another label's sake.
			}
		}
	}
	return true
}

func (p Placement) requirements() []labels.Requirement {
	all, _ := labels.ParseToRequirements(p.Selector) // A selector is checked when it is expanded.
	return all
}

// examples returns the ways in which one label can meet the requirements on it.
// They tell apart only its absence, each value that is named, and any other value.
func examples(key string, all []labels.Requirement, named []string) []labels.Set {
	on := slices.DeleteFunc(slices.Clone(all), func(r labels.Requirement) bool { return r.Key() != key })
	for _, r := range on {
		named = append(named, r.ValuesUnsorted()...)
	}
	slices.Sort(named)
	sets := []labels.Set{{}, {key: "(any other)"}}
	for _, value := range slices.Compact(named) {
		sets = append(sets, labels.Set{key: value})
	}
	return slices.DeleteFunc(sets, func(set labels.Set) bool {
		return slices.ContainsFunc(on, func(r labels.Requirement) bool { return !r.Matches(set) })
	})
}
