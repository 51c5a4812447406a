package graph

import "strings"

// CompanionsSuffix makes the id of the node that holds the objects beside an entry's module, from the entry's id.
const CompanionsSuffix = ".objects"

// EntryOf returns the id, or the stable id, of the entry that a node belongs to. Most are an entry's only node.
func EntryOf(id string) string {
	if entry, ok := strings.CutSuffix(id, CompanionsSuffix); ok && (entry == Identity || strings.Contains(entry, ".")) {
		return entry
	}
	return id
}

// IsCompanions reports whether the node holds the objects beside another's module.
func (n *Node) IsCompanions() bool { return EntryOf(n.ID) != n.ID }
