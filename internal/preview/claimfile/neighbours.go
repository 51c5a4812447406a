package claimfile

import (
	"iter"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// Names yields each object whose name is known before it is released, with the
// id of its node. Only one claim of a namespace can have each.
func (c Claim) Names() iter.Seq2[claim.ObjectRef, string] {
	return func(yield func(claim.ObjectRef, string) bool) {
		if c.Graph == nil {
			return
		}
		for _, n := range c.Graph.Nodes {
			objects := slices.Clone(n.Objects)
			for _, stage := range n.Stages {
				objects = append(objects, stage.Objects...)
			}
			for _, o := range objects {
				if o.Naming == "" && !yield(o.Ref, n.ID) {
					return
				}
			}
		}
	}
}

// Namesake returns the one of others that has the claim's name and namespace, or nil.
func (c Claim) Namesake(others []Claim) *Claim {
	i := slices.IndexFunc(others, func(other Claim) bool { return other.Name == c.Name && other.Namespace == c.Namespace })
	if i < 0 {
		return nil
	}
	return &others[i]
}

// NodeIDs returns the id of each node that any of the valid claims has, in order.
func NodeIDs(claims []Claim) []string {
	var ids []string
	for _, c := range claims {
		for _, n := range c.Graph.Nodes {
			ids = append(ids, n.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Overlaid returns the namespaces in which a claim is given twice. Their claims
// are for several clusters, and nothing says which of them would meet.
func Overlaid(claims []Claim) map[string]bool {
	overlaid, seen := map[string]bool{}, map[[2]string]bool{}
	for _, c := range claims {
		key := [2]string{c.Namespace, c.Name}
		if seen[key] {
			overlaid[c.Namespace] = true
		}
		seen[key] = true
	}
	return overlaid
}

// Clashes returns a problem for each node that wants an object or a host of an earlier claim's, or a host that it is not allowed.
// It leaves out claims that may never meet: overlays, and those that have no namespace yet.
func Clashes(claims []Claim) claim.Problems {
	type name struct {
		namespace string
		object    claim.ObjectRef
	}
	type maker struct {
		claim *Claim
		node  string
	}
	var all claim.Problems
	overlaid, makers := Overlaid(claims), map[name]maker{}
	for i := range claims {
		c := &claims[i]
		if c.unplaced || overlaid[c.Namespace] {
			continue
		}
		var problems claim.Problems
		for object, node := range c.Names() {
			at, remedy := claim.Path{"spec"}.Field(strings.Split(node, ".")...), "rename one of them"
			if node == graph.Offloading {
				remedy = "remove offloading from one of the two"
			}
			if first, taken := makers[name{c.Namespace, object}]; !taken {
				makers[name{c.Namespace, object}] = maker{c, node}
			} else if first.claim != c && !problems.Under(at) {
				problems.AddKey(at, "would make %s, and so would %s of the claim %s (%s); %s", object, first.node, first.claim.Name, first.claim.Position(), remedy)
			}
		}
		all = append(all, c.Locate(problems)...)
	}
	return append(all, refusedHosts(claims, overlaid)...)
}

// Unshared returns a problem for each ref that needs more than its owner in another namespace
// gives it. It leaves out an owner that is not given, is invalid, or may never meet its user.
func Unshared(claims []Claim) claim.Problems {
	overlaid, owners := Overlaid(claims), map[[2]string]*graph.Graph{}
	meets := func(c Claim) bool { return c.Graph != nil && !c.unplaced && !overlaid[c.Namespace] }
	for _, c := range claims {
		if meets(c) {
			owners[[2]string{c.Namespace, c.Name}] = c.Graph
		}
	}
	var all claim.Problems
	for _, c := range claims {
		if !meets(c) {
			continue
		}
		var problems claim.Problems
		for _, n := range c.Graph.Nodes {
			owner := owners[[2]string{n.Shared.Namespace, n.Shared.Claim}]
			if owner == nil {
				continue
			}
			if why := n.Shared.ObjectionTo(owner, graph.Qualified(c.Namespace, c.Name)); why != "" {
				problems.AddKey(claim.Path{"spec"}.Field(strings.Split(n.ID, ".")...).Field("ref"), "%s", why)
			}
		}
		all = append(all, c.Locate(problems)...)
	}
	return all
}
