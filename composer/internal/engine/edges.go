package engine

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// A dag is a set of edges that refuses any that would close a cycle. Edges
// recorded at different times can disagree, and a cycle of them would keep its
// members waiting for each other for ever.
type dag map[string][]string

// add draws an edge, and reports whether it is there.
func (d dag) add(from, to string) bool {
	if slices.Contains(d[from], to) {
		return true
	}
	if d.reaches(to, from, map[string]bool{}) {
		return false
	}
	d[from] = append(d[from], to)
	return true
}

// into returns the nodes that have an edge to one, sorted.
func (d dag) into(to string) []string {
	return slices.DeleteFunc(sortedKeys(d), func(from string) bool { return !slices.Contains(d[from], to) })
}

func (d dag) reaches(from, to string, seen map[string]bool) bool {
	if from == to {
		return true
	}
	seen[from] = true
	return slices.ContainsFunc(d[from], func(next string) bool { return !seen[next] && d.reaches(next, to, seen) })
}

// edges returns which stable ids need which, by the records of the given objects.
// Where they disagree the graph wins, and then present needs over previous ones.
func (r *reconciler) edges(objects []*driver.Object) dag {
	rank := make(map[string]int, len(r.nodes))
	for i, n := range r.nodes {
		rank[n.StableID] = i + 1
	}
	d := dag{}
	for _, o := range objects {
		for _, need := range o.Record.Needs {
			// An edge that follows the release order cannot close a cycle.
			if from := o.Record.Node; rank[need] > 0 && rank[from] > rank[need] && !slices.Contains(d[from], need) {
				d[from] = append(d[from], need)
			}
		}
	}
	for _, o := range objects {
		for _, need := range o.Record.Needs {
			d.add(o.Record.Node, need)
		}
	}
	for _, o := range objects {
		for _, need := range o.Record.PreviousNeeds {
			d.add(o.Record.Node, need)
		}
	}
	return d
}
