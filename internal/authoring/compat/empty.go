package compat

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// noLongerEmpty reports a type that was empty in an environment and is not now. Such an entry has no setting to keep.
func (c *comparison) noLongerEmpty(at claim.Path, env string, from, to map[string]graph.Fixed) bool {
	empty := func(settings map[string]graph.Fixed) bool {
		return strings.HasSuffix(settings[graph.FixedType].Value, graph.EmptySuffix+`"`)
	}
	if to == nil || !empty(from) || empty(to) {
		return false
	}
	c.add(Changing, at, "in %s, it is no longer empty, so each entry makes one, after an approval if it has outputs now", env)
	return true
}
