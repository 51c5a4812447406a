package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
)

// An Export is the part of an entry that crosses namespaces: what its owner names, or what a user needs.
type Export struct {
	// Outputs lists those that a claim may refer to.
	Outputs []string `json:"outputs,omitempty"`
	// Access holds the levels of access, each with the outputs that its statements quote.
	Access map[string][]string `json:"access,omitempty"`
}

// All returns every output that crosses, be it by its name or with a level, sorted.
func (e Export) All() []string {
	all := slices.Clone(e.Outputs)
	for _, quoted := range e.Access {
		all = append(all, quoted...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Qualified returns how shareWith names a claim of another namespace.
func Qualified(namespace, name string) string { return namespace + "/" + name }

// IsQualified reports whether an item of shareWith names a claim of another namespace.
func IsQualified(item string) bool { return strings.Contains(item, "/") }

// ExportLabel returns the key of the label by which a qualified claim finds the Secret of an export.
func ExportLabel(qualified string) string {
	return "export." + claim.Group + "/" + digest.Of(40, qualified)
}

// String names the entry for a person.
func (r SharedRef) String() string {
	if r.Namespace == "" {
		return r.Node + " of " + r.Claim
	}
	return r.Node + " of " + Qualified(r.Namespace, r.Claim)
}

// Describe names the entry in a sentence.
func (r SharedRef) Describe() string {
	return strings.Replace(r.String(), " of ", " of the claim ", 1)
}

// Objection says why an entry of a type, with an export, does not give what the
// reference needs, or returns "". It completes a sentence about the node that refers.
func (r SharedRef) Objection(entryType string, given Export) string {
	if r.Type != "" && r.Type != entryType {
		return fmt.Sprintf("expects a %s, and %s is a %s; correct ref.type", r.Type, r.Describe(), entryType)
	}
	for _, name := range r.Needs.Outputs {
		if !slices.Contains(given.Outputs, name) {
			return fmt.Sprintf("needs the output %q, and %s exports %s; have its owner add that to export.outputs", name, r.Describe(), only(given.Outputs))
		}
	}
	for _, level := range slices.Sorted(maps.Keys(r.Needs.Access)) {
		quoted, ok := given.Access[level]
		if !ok {
			return fmt.Sprintf("needs the access %q, and %s exports %s; have its owner add that to export.access",
				level, r.Describe(), only(slices.Sorted(maps.Keys(given.Access))))
		}
		// A role that is made for a cloud's bucket must not be given the name of one that runs in the cluster.
		if slices.ContainsFunc(r.Needs.Access[level], func(name string) bool { return !slices.Contains(quoted, name) }) {
			return fmt.Sprintf("needs the access %q, which the environment of %s grants in another way; use its outputs, or an entry in an environment like this one", level, r.Describe())
		}
	}
	return ""
}

func only(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return "only " + strings.Join(names, ", ")
}

// ObjectionTo is Objection, for the graph of the owner and a qualified user. It also finds an entry that is not shared.
func (r SharedRef) ObjectionTo(owner *Graph, user string) string {
	n := owner.Node(r.Node)
	if n == nil || n.Protection == nil || !slices.Contains(n.Protection.ShareWith, user) {
		return fmt.Sprintf("cannot use %s; that entry must exist, and list %s in its shareWith", r.Describe(), user)
	}
	return r.Objection(n.Protection.Type, n.Protection.Export)
}
