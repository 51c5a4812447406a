package resource

import (
	"maps"
	"slices"
	"strings"
)

// A Query asks for objects that the claim does not compose, or not yet. It is
// Crossplane's required resource or, with Schema set, its required schema.
type Query struct {
	APIVersion, Kind string
	// Namespace is empty for a cluster-scoped kind, or to list all namespaces.
	Namespace string
	// With neither a Name nor Labels, the query lists every object.
	Name   string
	Labels map[string]string
	// Schema asks whether the kind is installed. If it is, the answer holds its schema, cut
	// down to an empty properties.status if it has that and to nothing otherwise.
	// To ask for objects of a kind that is not installed fails the reconcile.
	Schema bool
}

// Key identifies the query in full. Crossplane answers the previous
// reconcile's queries in advance, by key, so a key must never change its meaning.
func (q Query) Key() string {
	if q.Schema {
		return "schema:" + q.APIVersion + "/" + q.Kind
	}
	key := q.APIVersion + "/" + q.Kind + ":" + q.Namespace + "/" + q.Name
	if len(q.Labels) == 0 {
		return key
	}
	pairs := make([]string, 0, len(q.Labels))
	for _, k := range slices.Sorted(maps.Keys(q.Labels)) {
		pairs = append(pairs, k+"="+q.Labels[k])
	}
	return key + "?" + strings.Join(pairs, ",")
}

// Answers holds what queries found, by their keys. A query that found nothing
// is present and empty; one that has not been run is absent.
type Answers map[string][]Object

// Cover reports whether each of the queries has been run.
func (a Answers) Cover(queries map[string]Query) bool {
	for key := range queries {
		if _, ok := a[key]; !ok {
			return false
		}
	}
	return true
}
