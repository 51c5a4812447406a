// Package compat compares two versions of a catalog, and says what the newer does to claims that the older accepted.
//
// It compares what a catalog declares: schemas, outputs and environments. What its templates make of a claim shows only
// by expanding that claim with both.
package compat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
)

// A Level says how much a change matters.
type Level string

// The levels, worst first.
const (
	// Breaking makes some valid claim invalid, or holds it.
	Breaking Level = "breaking"
	// Changing may give an unchanged claim other objects, or refuse it.
	Changing Level = "changing"
	// Compatible affects no stored claim.
	Compatible Level = "compatible"
)

// A Change is one difference between two catalogs.
type Change struct {
	Level   Level  `json:"level"`
	Path    string `json:"path"`
	Message string `json:"message"`
}

type comparison struct {
	changes []Change
	// tolerates says that a claim's status will tell which of its breaches of policy are old.
	tolerates bool
}

func (c *comparison) add(level Level, at claim.Path, format string, args ...any) {
	change := Change{level, strings.NewReplacer(`["*"]`, ".*").Replace(at.String()), fmt.Sprintf(format, args...)}
	if !slices.Contains(c.changes, change) {
		c.changes = append(c.changes, change)
	}
}

// Compare returns the changes from one catalog to the next, worst first.
func Compare(from, to *catalog.Catalog) []Change {
	c := &comparison{changes: []Change{}, tolerates: from.Tolerates() && to.Tolerates()}
	c.field(claim.Path{"spec"}, expand.Schema(from), expand.Schema(to))
	c.types(from, to)
	c.workloads(from, to)
	c.identity(from, to)
	c.environments(environmentsOf(from), environmentsOf(to))
	return Sorted(c.changes)
}

// Sorted puts the worst changes first.
func Sorted(changes []Change) []Change {
	levels := []Level{Breaking, Changing, Compatible}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(levels, a.Level), slices.Index(levels, b.Level)), strings.Compare(a.Path, b.Path))
	})
	return changes
}

// keys returns those of either map, sorted.
func keys[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func byName[T any](items []T, name func(T) string) map[string]T {
	m := make(map[string]T, len(items))
	for _, item := range items {
		m[name(item)] = item
	}
	return m
}

// without returns the items of a that b lacks.
func without[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return slices.Contains(b, item) })
}

// text returns a value as JSON, or "none".
func text(v any) string {
	if v == nil {
		return "none"
	}
	data, _ := json.Marshal(v) // It was decoded from JSON.
	return string(data)
}
