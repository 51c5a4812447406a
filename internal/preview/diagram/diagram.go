// Package diagram shows the graphs of claims: as a tree, as Mermaid, as DOT, and as data.
package diagram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
)

// A Claim is the outline of one graph.
type Claim struct {
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Environment string `json:"environment"`
	// Nodes is in release order.
	Nodes []Node `json:"nodes"`
}

// A Node is the outline of one node.
type Node struct {
	ID string `json:"id"`
	// What is its type, or else the kind of the object that stands for it.
	What string `json:"what"`
	// Wave counts from one. The nodes of a wave need only those of earlier ones.
	Wave  int      `json:"wave"`
	Needs []string `json:"needs"`
	// direct leaves out of Needs those that another need implies.
	direct []string
}

// Outline returns what is drawn of a graph.
func Outline(g *graph.Graph) Claim {
	c := Claim{Namespace: g.Namespace, Name: g.Name, Environment: g.Environment, Nodes: []Node{}}
	wave, reaches := map[string]int{}, map[string]map[string]bool{}
	for _, n := range g.Nodes {
		implied := map[string]bool{}
		wave[n.ID] = 1
		for _, need := range n.Needs {
			wave[n.ID] = max(wave[n.ID], wave[need]+1)
			for id := range reaches[need] {
				implied[id] = true
			}
		}
		direct := slices.DeleteFunc(slices.Clone(n.Needs), func(id string) bool { return implied[id] })
		for _, need := range direct {
			implied[need] = true
		}
		reaches[n.ID] = implied
		c.Nodes = append(c.Nodes, Node{ID: n.ID, What: what(n), Wave: wave[n.ID], Needs: append([]string{}, n.Needs...), direct: direct})
	}
	return c
}

func what(n *graph.Node) string {
	switch {
	case n.Kind == graph.SharedEntry:
		return n.Shared.String()
	case n.Kind.IsShared():
		return "of the namespace"
	case n.OwnsData() && n.Protection.Type != n.ID:
		return n.Protection.Type
	}
	kind := ""
	for _, o := range n.Objects {
		if o.Role == graph.Main || o.Role == graph.Transient {
			kind = cmp.Or(kind, o.Ref.Kind)
		}
	}
	return cmp.Or(kind, "objects")
}

// Tree draws each node above what it waits for. A node's needs are drawn once.
func Tree(claims []Claim) string {
	var b strings.Builder
	for i, c := range claims {
		if i > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s/%s\n", c.Namespace, c.Name)
		byID, needed, drawn := map[string]Node{}, map[string]bool{}, map[string]bool{}
		var roots []string
		for _, n := range slices.Backward(c.Nodes) {
			if byID[n.ID] = n; !needed[n.ID] {
				roots = append(roots, n.ID)
			}
			for _, id := range n.Needs {
				needed[id] = true
			}
		}
		var branch func(indent string, ids []string)
		branch = func(indent string, ids []string) {
			for i, id := range slices.Sorted(slices.Values(ids)) {
				fork, below := "├── ", "│   "
				if i == len(ids)-1 {
					fork, below = "└── ", "    "
				}
				n := byID[id]
				if drawn[id] && len(n.direct) > 0 {
					fmt.Fprintf(&b, "%s%s%s (see above)\n", indent, fork, id)
					continue
				}
				drawn[id] = true
				fmt.Fprintf(&b, "%s%s%s (%s)\n", indent, fork, id, n.What)
				branch(indent+below, n.direct)
			}
		}
		branch("", roots)
	}
	return b.String()
}

// Mermaid draws a flowchart whose arrows follow the release.
func Mermaid(claims []Claim) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for i, c := range claims {
		// A key such as "end" is a word of Mermaid's, so ids stand only in labels.
		name := map[string]string{}
		fmt.Fprintf(&b, "  subgraph c%d[%q]\n", i, c.Namespace+"/"+c.Name)
		for j, n := range c.Nodes {
			name[n.ID] = fmt.Sprintf("c%dn%d", i, j)
			fmt.Fprintf(&b, "    %s[%q]\n", name[n.ID], n.ID+"<br>"+n.What)
			for _, id := range n.direct {
				fmt.Fprintf(&b, "    %s --> %s\n", name[id], name[n.ID])
			}
		}
		b.WriteString("  end\n")
	}
	return b.String()
}

// DOT draws the same for Graphviz.
func DOT(claims []Claim) string {
	var b strings.Builder
	b.WriteString("digraph {\n  rankdir=LR\n  node [shape=box]\n")
	for i, c := range claims {
		name := func(id string) string { return fmt.Sprintf("%d/%s", i, id) }
		fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=%q\n", i, c.Namespace+"/"+c.Name)
		for _, n := range c.Nodes {
			fmt.Fprintf(&b, "    %q [label=%q]\n", name(n.ID), n.ID+"\n"+n.What)
			for _, id := range n.direct {
				fmt.Fprintf(&b, "    %q -> %q\n", name(id), name(n.ID))
			}
		}
		b.WriteString("  }\n")
	}
	b.WriteString("}\n")
	return b.String()
}
