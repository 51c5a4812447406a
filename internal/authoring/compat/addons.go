package compat

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

// addOns compares add-ons by their text. What a changed one does to a claim shows only with that claim.
func (c *comparison) addOns(at claim.Path, from, to []*catalog.AddOn) {
	name := func(a *catalog.AddOn) string { return a.Name }
	before, after := byName(from, name), byName(to, name)
	for _, name := range keys(before, after) {
		switch was, is := before[name], after[name]; {
		case is == nil:
			c.add(Changing, at.Field(name), "is removed")
		case was == nil:
			c.add(Breaking, at.Field(name), "is new, and holds the claims that set what it sets")
		case was.AllowsManifests && !is.AllowsManifests:
			c.add(Breaking, at.Field(name), "no longer allows manifests")
		case len(without(is.Sections, was.Sections)) > 0:
			c.add(Breaking, at.Field(name), "now also applies to %s", without(is.Sections, was.Sections)[0])
		case was.Text != is.Text || !slices.Equal(was.Kinds, is.Kinds):
			c.add(Changing, at.Field(name), "is edited, which may roll pods")
		}
	}
}
