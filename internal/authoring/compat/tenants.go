package compat

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// tenants compares what an environment takes from its Namespaces, and the hosts that it allows them.
func (c *comparison) tenants(at claim.Path, was, is catalog.Environment) {
	for _, name := range keys(was.Tenants.Values, is.Tenants.Values) {
		c.tenantValue(at.Field("values", name), name, was, is)
	}
	for _, key := range keys(was.Tenants.Labels, is.Tenants.Labels) {
		before, had := was.Tenants.Labels[key]
		switch after, has := is.Tenants.Labels[key]; {
		case has && !after.Optional && (!had || before.Optional):
			c.add(Breaking, at.Field("labels", key), "is now required, and holds the claims of a Namespace that lacks it")
		case has != had:
			c.add(Changing, at.Field("labels", key), "changes the labels of objects and pods, and cloud tags")
		}
	}
	const sample = "namespace"
	switch before, after := was.Tenants.HostsOf(sample), is.Tenants.HostsOf(sample); {
	case after == nil:
	case before == nil:
		c.add(Breaking, at.Field("hosts"), "is new, and refuses a route that gains any other host")
	case slices.ContainsFunc(*before, func(host string) bool { return tenancy.RefuseHost(host, after) != "" }):
		c.add(Breaking, at.Field("hosts"), "no longer has all of %s", text(*was.Tenants.Hosts))
	}
}

func (c *comparison) tenantValue(at claim.Path, name string, was, is catalog.Environment) {
	before, had := was.Tenants.Values[name]
	switch after, has := is.Tenants.Values[name]; {
	case !has && is.RawValues[name] == nil:
		c.add(Breaking, at, "is removed")
	case !has:
		c.add(Changing, at, "is no longer read from the Namespace")
	case is.Requires(name) && !was.Requires(name):
		c.add(Breaking, at, "is now required, and holds the claims of a Namespace that lacks the %s", after.Place())
	case !had:
		c.add(Changing, at, "is now read from the Namespace's %s", after.Place())
	case before.Place() != after.Place():
		c.add(Breaking, at, "moves from the %s to the %s", before.Place(), after.Place())
	case before.Type != after.Type || after.Pattern != "" && before.Pattern != after.Pattern:
		c.add(Breaking, at, "has another type or pattern, and holds the claims of a Namespace that does not fit it")
	}
}
