package cluster

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A Filter picks claims. One must pass each part that is set, by any of that part's values.
type Filter struct {
	Phases          []claim.Phase
	CatalogVersions []string
	// Types are those of infra entries, whether the claim owns one or refers to it.
	Types  []string
	Labels labels.Selector
}

// Apply returns the claims that pass.
func (f Filter) Apply(claims []*Claim) []*Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(cl *Claim) bool { return !f.passes(cl) })
}

func (f Filter) passes(cl *Claim) bool {
	has := labels.Set{}
	for key := range cl.object.Map("metadata", "labels") {
		has[key] = cl.object.Label(key)
	}
	typed := len(f.Types) == 0
	for key := range cl.object.Map("spec", "infra") {
		typed = typed || f.passesNode(cl, "infra."+key)
	}
	return typed && (f.Labels == nil || f.Labels.Matches(has)) &&
		(len(f.Phases) == 0 || slices.Contains(f.Phases, cl.Report().Phase)) &&
		(len(f.CatalogVersions) == 0 || slices.Contains(f.CatalogVersions, cl.Status.CatalogVersion))
}

// passesNode reports whether a node is of one of the types, if there are any.
func (f Filter) passesNode(cl *Claim, id string) bool {
	key, isInfra := strings.CutPrefix(id, "infra.")
	entry := cl.object.Map("spec", "infra", key)
	return len(f.Types) == 0 || isInfra && slices.ContainsFunc(f.Types, func(t string) bool { return entry.Map(t) != nil || entry.Text("ref", "type") == t })
}
