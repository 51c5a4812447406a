package compat

import (
	"slices"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
)

var identityPath = claim.Path{"workloads", graph.Identity}

// identity compares, in each environment, what a workload with access gets.
func (c *comparison) identity(from, to *catalog.Catalog) {
	after, next := environmentsOf(to), byName(to.Types(), func(t catalog.Type) string { return t.Name })
	for _, env := range from.DescribeEnvironments() {
		if _, kept := after[env.Name]; !kept {
			continue
		}
		for _, t := range from.Types() {
			// A type or a level that has gone is reported as that.
			levels := without(t.Access, without(t.Access, next[t.Name].Access))
			if len(levels) == 0 || !slices.Contains(next[t.Name].Environments, env.Name) {
				continue
			}
			if was, err := probe.Expand(from, t, env, levels[0]); err == nil {
				c.access(was, to, t, env, levels[0])
			}
			if onlyAtHome(to, t, env, levels[0]) {
				if _, err := probe.OnPeers(from, t, env, levels[0]); err == nil {
					c.add(Breaking, identityPath, "in %s, access to a %s is now refused on a peer", env.Name, t.Name)
				}
			}
		}
	}
}

// onlyAtHome reports whether a catalog grants an access, but not to pods on a peer.
func onlyAtHome(c *catalog.Catalog, t catalog.Type, env catalog.Environment, level string) bool {
	if _, err := probe.OnPeers(c, t, env, level); err == nil {
		return false
	}
	_, err := probe.Expand(c, t, env, level)
	return err == nil
}

// access compares a claim that has one level of access to a type with what the next catalog makes of it.
func (c *comparison) access(was *graph.Graph, to *catalog.Catalog, t catalog.Type, env catalog.Environment, level string) {
	is, err := probe.Expand(to, t, env, level)
	if err != nil {
		_, withApp := probe.Workloads(to, env)
		if _, withType := probe.Expand(to, t, env, ""); withApp == nil && withType == nil {
			c.add(Breaking, identityPath, "in %s, access to a %s is now refused", env.Name, t.Name)
		}
		return
	}
	if before, after := annotationsOf(was), annotationsOf(is); before != after {
		c.add(Changing, identityPath, "in %s, the annotations of a ServiceAccount change from %s to %s; a new value rolls its pods", env.Name, before, after)
	}
	switch before, after := was.Node(graph.Identity), is.Node(graph.Identity); {
	case before != nil && after != nil:
		c.fixed(identityPath, env.Name, before.Fixed, after.Fixed)
	case before != nil:
		c.add(Changing, identityPath, "in %s, it now makes nothing, so the grants that it made are removed", env.Name)
	case after != nil:
		c.add(Changing, identityPath, "in %s, it now makes grants", env.Name)
	}
}

// annotationsOf returns those of the app's ServiceAccount, as text.
func annotationsOf(g *graph.Graph) string {
	for _, o := range composer.Render(g, g.Node(graph.App)) {
		if o.Ref().Kind == "ServiceAccount" {
			return text(o.Get("metadata", "annotations"))
		}
	}
	return text(nil)
}
