package compat

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

func environmentsOf(c *catalog.Catalog) map[string]catalog.Environment {
	return byName(c.DescribeEnvironments(), func(e catalog.Environment) string { return e.Name })
}

func (c *comparison) environments(before, after map[string]catalog.Environment) {
	for _, name := range keys(before, after) {
		at := claim.Path{"environments", name}
		was, had := before[name]
		is, has := after[name]
		switch {
		case !has:
			c.add(Breaking, at, "is removed")
			continue
		case !had:
			c.add(Compatible, at, "is new")
		default:
			c.settings(at, was, is)
			c.modules(at, was, is)
			c.offers(at, was, is)
			c.rates(at, was, is)
			c.tenants(at.Field("tenants"), was, is)
			c.addOns(at.Field("addOns"), was.AddOns, is.AddOns)
			c.policies(at.Field("policy"), was.Policies, is.Policies)
		}
		for _, pattern := range was.Namespaces {
			if !slices.ContainsFunc(is.Namespaces, func(wider string) bool { return covers(wider, pattern) }) {
				c.add(Breaking, at.Field("namespaces"), "no longer takes all of %s", pattern)
			}
		}
		c.overlaps(at.Field("namespaces"), without(is.Namespaces, was.Namespaces), name, before)
	}
}

// overlaps finds new patterns that reach into another environment's namespaces, which then match two or move.
func (c *comparison) overlaps(at claim.Path, added []string, own string, before map[string]catalog.Environment) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		for _, pattern := range added {
			if name != own && slices.ContainsFunc(before[name].Namespaces, func(old string) bool { return takesFrom(pattern, old, before[own].Namespaces) }) {
				c.add(Breaking, at, "%s takes namespaces of %s", pattern, name)
			}
		}
	}
}

func (c *comparison) settings(at claim.Path, was, is catalog.Environment) {
	if was.Cluster != is.Cluster {
		c.add(Breaking, at.Field("cluster"), "changes from %s to %s, and is part of every cloud name", was.Cluster, is.Cluster)
	}
	c.floor(at.Field("floor", "approval"), was.Floor.Approval, is.Floor.Approval, "Manual")
	c.floor(at.Field("floor", "deletionPolicy"), was.Floor.DeletionPolicy, is.Floor.DeletionPolicy, "Retain")
	for _, name := range keys(was.Values, is.Values) {
		if _, kept := is.Values[name]; !kept {
			c.add(Breaking, at.Field("values", name), "is removed")
			continue
		}
		c.data(at.Field("values", name), was.Values[name], is.Values[name])
	}
	c.data(at.Field("defaults"), was.Defaults, is.Defaults)
	c.reserved(at.Field("runner", "serviceAccountName"), []string{was.Runner.ServiceAccountName}, []string{is.Runner.ServiceAccountName})
	c.reserved(at.Field("runner", "secrets"), was.Runner.Secrets, is.Runner.Secrets)
	c.reserved(at.Field("flux", "serviceAccountName"), []string{was.Flux.ServiceAccountName}, []string{is.Flux.ServiceAccountName})
}

// offers compares what workloads may ask for.
func (c *comparison) offers(at claim.Path, was, is catalog.Environment) {
	offer := func(at claim.Path, was, is map[string]any) {
		switch {
		case was == nil:
		case is == nil:
			c.add(Breaking, at, "is no longer on offer")
		default:
			c.data(at, was, is)
		}
	}
	for name := range was.Pools {
		offer(at.Field("pools", name), was.Pools[name], is.Pools[name])
	}
	for name := range was.Expose {
		offer(at.Field("expose", name), was.Expose[name], is.Expose[name])
	}
	offer(at.Field("routes", "internal"), was.Routes.Internal, is.Routes.Internal)
	for _, field := range was.PodPatch.Allow {
		if !is.AllowsPatch(field) {
			c.add(Breaking, at.Field("podPatch", "allow"), "no longer has %s", field)
		}
	}
}

// reserved compares the names of objects that are the platform's own.
func (c *comparison) reserved(at claim.Path, was, is []string) {
	added := without(is, was)
	for _, name := range added {
		c.add(Breaking, at, "takes the name %s, which claims can then no longer use", name)
	}
	if len(added) == 0 && !slices.Equal(was, is) {
		c.add(Changing, at, "changes from %s to %s", text(was), text(is))
	}
}

func (c *comparison) floor(at claim.Path, was, is, strict string) {
	switch {
	case was == is:
	case is == strict:
		c.add(Breaking, at, "rises to %s, so a claim that says %s is invalid", is, was)
	default:
		c.add(Changing, at, "falls to %s", is)
	}
}

// data reports each changed leaf.
func (c *comparison) data(at claim.Path, was, is any) {
	a, wasMap := was.(map[string]any)
	b, isMap := is.(map[string]any)
	if (wasMap || was == nil) && (isMap || is == nil) {
		for _, name := range keys(a, b) {
			c.data(at.Field(name), a[name], b[name])
		}
	} else if text(was) != text(is) {
		c.add(Changing, at, "changes from %s to %s", text(was), text(is))
	}
}

// modules compares where modules come from, and where their state is.
func (c *comparison) modules(at claim.Path, was, is catalog.Environment) {
	const lost = "entries would lose track of their state"
	if was.Backend != is.Backend {
		c.add(Breaking, at.Field("backend"), "changes from %s to %s; %s", was.Backend, is.Backend, lost)
	}
	for name, backend := range was.Backends {
		if next, kept := is.Backends[name]; !kept || next != backend {
			c.add(Breaking, at.Field("backends", name), "is changed or removed; %s", lost)
		}
	}
	for name, source := range was.Sources {
		switch next, kept := is.Sources[name]; {
		case !kept:
			c.add(Breaking, at.Field("sources", name), "is removed")
		case source.Open && !next.Open:
			c.add(Breaking, at.Field("sources", name), "is no longer open to claims")
		case source.Kind != next.Kind || source.Name != next.Name || source.Namespace != next.Namespace:
			c.add(Changing, at.Field("sources", name), "is now the %s %s", next.Kind, path.Join(next.Namespace, next.Name))
		case source.Digest != next.Digest:
			c.add(Changing, at.Field("sources", name, "digest"), "changes from %s to %s", cmp.Or(source.Digest, "none"), cmp.Or(next.Digest, "none"))
		}
	}
}

// rates compares what prices come from. They change no object, but may move a claim past a cap.
func (c *comparison) rates(at claim.Path, was, is catalog.Environment) {
	for _, name := range keys(was.Rates, is.Rates) {
		var from, to any
		_, _ = json.Unmarshal(was.Rates[name], &from), json.Unmarshal(is.Rates[name], &to) // A side that lacks the type stays nil.
		c.data(at.Field("rates", name), from, to)
	}
	c.data(at.Field("currency"), was.Currency, is.Currency)
}

// policies takes any new or changed rule for a stricter one.
func (c *comparison) policies(at claim.Path, from, to []catalog.Policy) {
	name := func(p catalog.Policy) string { return p.Name }
	before, after := byName(from, name), byName(to, name)
	for _, name := range keys(before, after) {
		was, had := before[name]
		is, has := after[name]
		if had && has {
			c.exemptions(at.Field(name, "exemptNamespaces"), was, is)
		}
		switch {
		case !has:
			c.add(Compatible, at.Field(name), "is removed")
		case !had:
			c.stricter(at.Field(name), is, "is new")
		case !maps.Equal(was.Require, is.Require):
			c.stricter(at.Field(name), is, "has another rule")
		case was.Warns && !is.Warns:
			c.stricter(at.Field(name), is, "now denies")
		case !was.Warns && is.Warns:
			c.add(Compatible, at.Field(name), "now only warns")
		}
	}
}

func (c *comparison) exemptions(at claim.Path, was, is catalog.Policy) {
	for _, pattern := range was.Exempt {
		if !slices.ContainsFunc(is.Exempt, func(wider string) bool { return covers(wider, pattern) }) {
			c.stricter(at, is, "no longer has all of "+pattern)
		}
	}
	for _, pattern := range without(is.Exempt, was.Exempt) {
		c.add(Compatible, at, "now has %s", pattern)
	}
}

// stricter reports a policy that more claims may break.
func (c *comparison) stricter(at claim.Path, p catalog.Policy, how string) {
	switch {
	case p.Warns:
		c.add(Compatible, at, "%s, and only warns", how)
	case c.tolerates:
		c.add(Changing, at, "%s; a claim that breaks it already is warned, and any new or worse breach is refused", how)
	default:
		c.add(Breaking, at, "%s, and holds the claims that break it", how)
	}
}
