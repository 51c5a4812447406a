// Package composertest has stand-ins for tests of the composer.
package composertest

import (
	"maps"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/resource"
)

// AdvanceLazily is composer.Advance as the function calls it: with lazy objects, on the way in and on
// the way out. It gives the same response, unless the composer goes past the methods of an Object.
func AdvanceLazily(req composer.Request) composer.Response {
	observed, answers := make(map[string]resource.Object, len(req.Observed)), make(resource.Answers, len(req.Answers))
	for key, o := range req.Observed {
		observed[key] = withLazyFields(o)
	}
	for key, found := range req.Answers {
		answers[key] = nil
		for _, o := range found {
			answers[key] = append(answers[key], withLazyFields(o))
		}
	}
	req.Observed, req.Answers, req.Lazy = observed, answers, true
	rsp := composer.Advance(req)
	for key, o := range rsp.Desired {
		rsp.Desired[key] = o.Whole()
	}
	return rsp
}

func withLazyFields(o resource.Object) resource.Object {
	o = maps.Clone(o)
	for name := range o {
		o[name] = lazy(o).Field(name)
	}
	return o
}

// A lazy stands in for a part of a request that is still protobuf.
type lazy map[string]any

func (l lazy) Whole() map[string]any { return l }

func (l lazy) Text(name string) string { return resource.Object(l).Text(name) }

func (l lazy) Field(name string) any {
	if m, ok := l[name].(map[string]any); ok {
		return lazy(m)
	}
	return l[name]
}
