package compat

import (
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
)

// companionsIn returns the companions that the least entry of a type has in an environment, by key.
func companionsIn(c *catalog.Catalog, t catalog.Type, env catalog.Environment) (objects map[string]graph.Object, known bool) {
	g, err := leastEntry(c, t, env)
	if err != nil {
		return nil, false
	}
	n := g.Node(probe.Node + graph.CompanionsSuffix)
	if n == nil {
		return nil, true
	}
	return byName(n.Objects, func(o graph.Object) string { return o.Key }), true
}

// companionsGive reports whether an output is that of a type's companions, and in no environment that of its module.
func companionsGive(c *catalog.Catalog, t catalog.Type, output string) (given bool) {
	environments := environmentsOf(c)
	for _, name := range t.Environments {
		g, err := leastEntry(c, t, environments[name])
		if err != nil {
			return false
		}
		if _, own := g.Node(probe.Node).Outputs[output]; own && g.Node(probe.Node).Kind == graph.Terraform {
			return false
		}
		if n := g.Node(probe.Node + graph.CompanionsSuffix); n != nil {
			_, has := n.Outputs[output]
			given = given || has
		}
	}
	return given
}

// companions compares the objects beside a type's module.
func (c *comparison) companions(at claim.Path, from, to *catalog.Catalog, was, is catalog.Type, before, after catalog.Environment) {
	if len(was.Kinds)+len(is.Kinds) == 0 {
		return
	}
	old, wasKnown := companionsIn(from, was, before)
	next, isKnown := companionsIn(to, is, after)
	if !wasKnown || !isKnown {
		return
	}
	for _, key := range keys(old, next) {
		switch a, b := old[key], next[key]; {
		case a.Key == "":
			c.add(Changing, at.Field("companions", key), "in %s, is new, so each entry makes a %s, and its dependants wait for that", after.Name, b.Ref.Kind)
		case b.Key == "":
			c.add(Changing, at.Field("companions", key), "in %s, is removed, so each entry gives up its %s", after.Name, a.Ref.Kind)
		case a.Manifest != b.Manifest || text(a.Data) != text(b.Data):
			c.add(Changing, at.Field("companions", key), "in %s, its %s changes", after.Name, b.Ref.Kind)
		}
	}
}
