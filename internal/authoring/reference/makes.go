package reference

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
)

// makes returns a sentence for each environment in which the least entry of a type is empty, or has companions.
func makes(c *catalog.Catalog, t catalog.Type) (notes []string) {
	for _, env := range c.DescribeEnvironments() {
		if !slices.Contains(t.Environments, env.Name) {
			continue
		}
		g, err := probe.Expand(c, t, env, "")
		if err != nil {
			continue
		}
		if n := g.Node(probe.Node); n.Kind == graph.Empty {
			notes = append(notes, "In "+env.Name+" it makes nothing"+lacking(t, n)+".")
		}
		if n := g.Node(probe.Node + graph.CompanionsSuffix); n != nil {
			var kinds []string
			for _, o := range n.Objects {
				kinds = append(kinds, o.Ref.Kind)
			}
			slices.Sort(kinds)
			notes = append(notes, fmt.Sprintf("In %s it also has the node `infra.<key>%s`, with %s.", env.Name, graph.CompanionsSuffix, codes(slices.Compact(kinds))))
		}
	}
	return notes
}

// lacking returns a clause about the outputs that an empty node has no value for.
func lacking(t catalog.Type, n *graph.Node) string {
	var names []string
	for _, o := range t.Outputs {
		if _, given := n.Outputs[o.Name]; !given && n.Derived[o.Name].Template == "" {
			names = append(names, o.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", and has no value for " + codes(names)
}
