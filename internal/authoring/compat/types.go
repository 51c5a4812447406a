package compat

import (
	"errors"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
)

// types compares what the claim's schema does not show of each type that both catalogs have.
func (c *comparison) types(from, to *catalog.Catalog) {
	next := byName(to.Types(), func(t catalog.Type) string { return t.Name })
	before, after := environmentsOf(from), environmentsOf(to)
	for _, was := range from.Types() {
		is, ok := next[was.Name]
		if !ok {
			continue
		}
		at := claim.Path{"types", was.Name}
		c.outputs(at.Field("outputs"), was.Outputs, is.Outputs, func(name string) bool { return companionsGive(to, is, name) })
		for _, level := range without(was.Access, is.Access) {
			c.add(Breaking, at.Field("access", level), "is removed")
		}
		for _, rule := range without(is.Rules, was.Rules) {
			c.add(Breaking, at, "has a new rule, and holds the claims that break it: %.200s", rule)
		}
		for _, name := range was.Environments {
			env, kept := after[name]
			switch {
			case !kept:
			case !slices.Contains(is.Environments, name):
				c.add(Breaking, at, "is no longer offered in %s", name)
			default:
				c.required(was, is, before[name], env)
				c.fixed(at, name, fixedIn(from, was, before[name]), fixedIn(to, is, env))
				c.companions(at, from, to, was, is, before[name], env)
				c.leastClaim(at, name, from, to, func(c *catalog.Catalog) (*graph.Graph, error) { return probe.Expand(c, was, before[name], "") })
			}
		}
	}
}

// required finds the parameters that a claim must now supply. The claim's schema asks for none that can be wired, or
// that any environment has a default for.
func (c *comparison) required(was, is catalog.Type, before, after catalog.Environment) {
	asks := func(t catalog.Type, env catalog.Environment, name string) bool {
		defaults := resource.Object(env.Defaults).Map("types", t.Name)
		return t.Params.Fields[name] != nil && t.Params.Fields[name].Required && defaults[name] == nil
	}
	for _, name := range is.Params.FieldNames() {
		asked := func(name string) bool { return asks(was, before, name) }
		if asks(is, after, name) && !asked(name) && !slices.ContainsFunc(is.Params.Fields[name].RenamedFrom, asked) {
			c.add(Breaking, claim.Path{"spec", "infra", "*", is.Name, name}, "must now be given in %s", after.Name)
		}
	}
}

func (c *comparison) outputs(at claim.Path, from, to []catalog.Output, ofCompanions func(name string) bool) {
	name := func(o catalog.Output) string { return o.Name }
	before, after := byName(from, name), byName(to, name)
	for _, name := range keys(before, after) {
		was, had := before[name]
		switch is, has := after[name]; {
		case !has:
			c.add(Breaking, at.Field(name), "is removed")
		case !had && ofCompanions(name):
			c.add(Compatible, at.Field(name), "is new")
		case !had:
			c.add(Changing, at.Field(name), "is new, so each entry of the type runs again to write it")
		case is.Sensitive && !was.Sensitive:
			c.add(Breaking, at.Field(name), "is now sensitive, so fewer fields can refer to it")
		case was.Sensitive && !is.Sensitive:
			c.add(Changing, at.Field(name), "is no longer sensitive, so it will show in status")
		case was.Key != is.Key:
			c.add(Changing, at.Field(name), "now reads the output %s, and not %s", is.Key, was.Key)
		}
	}
}

// leastEntry returns the graph of a type's least entry, even if that breaks a policy: claims that run may break it too.
func leastEntry(c *catalog.Catalog, t catalog.Type, env catalog.Environment) (*graph.Graph, error) {
	g, err := probe.Expand(c, t, env, "")
	if breach, ok := errors.AsType[*graph.BreachError](err); ok {
		return breach.Graph, nil
	}
	return g, err
}

// fixedIn returns the settings that an entry of the type cannot simply change, or none if no claim can be made up for it.
func fixedIn(c *catalog.Catalog, t catalog.Type, env catalog.Environment) map[string]graph.Fixed {
	g, err := leastEntry(c, t, env)
	if err != nil {
		return nil
	}
	return g.Node(probe.Node).Fixed
}

// fixed finds the changes that the composer would stop: another module, or another default for what replaces a resource.
func (c *comparison) fixed(at claim.Path, env string, from, to map[string]graph.Fixed) {
	if c.noLongerEmpty(at, env, from, to) {
		return
	}
	for _, name := range keys(from, to) {
		was, is := from[name], to[name]
		if from != nil && to != nil && strings.Contains(name, ".") && onChange(was) != onChange(is) {
			c.add(Changing, at, "in %s, a change to %s was %s, and is now %s", env, name, onChange(was), onChange(is))
		}
		switch {
		case was.Value == is.Value || was.Value == "" || is.Value == "":
		case name == "state" || name == "cluster": // They are reported once, for the environment.
		case is.Planned:
			c.add(Changing, at, "in %s, %s changes from %s to %s, which needs approval wherever its plan would lose data", env, name, was.Value, is.Value)
		case is.Approvable:
			c.add(Changing, at, "in %s, %s changes from %s to %s, which needs approval: %s", env, name, was.Value, is.Value, is.Why)
		default:
			c.add(Breaking, at, "in %s, %s changes from %s to %s, which is refused: %s", env, name, was.Value, is.Value, is.Why)
		}
	}
}

// onChange says what a type's replaces does about a setting.
func onChange(f graph.Fixed) string {
	switch {
	case f.Value == "":
		return "applied"
	case f.Approvable:
		return "held for approval"
	}
	return "refused"
}
