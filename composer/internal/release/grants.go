package release

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A node's grants are released before the pods that need the new ones, while
// those that need the old ones still run. So a release only adds to them, and
// a second takes away, once every user has passed at its wanted revision.

// widen adds the grants that were last healthy to a node's Terraform object.
func (p *pass) widen(n *node, o *object) {
	was := p.existing[o.key]
	if n.Grants == "" || n.narrowing || was == nil || was.intent == o.intent || len(p.users(n)) == 0 {
		return
	}
	good := &object{key: o.key, live: was.live, intent: cmp.Or(was.fallback, was.intent)}
	before, wanted := good.template(), o.template()
	for _, v := range wanted.List("spec", "vars") {
		for _, old := range before.List("spec", "vars") {
			if v.Text("name") != n.Grants || old.Text("name") != n.Grants {
				continue
			}
			both := union(old["value"], v["value"])
			n.widened, v["value"] = !reflect.DeepEqual(both, v["value"]), both
		}
	}
	switch {
	case !n.widened:
	case reflect.DeepEqual(before, wanted):
		o.intent = good.intent
	default:
		o.intent = string(ref.Marshal(wanted))
	}
}

// union returns one of two values if that holds the other. Where they conflict, next wins.
func union(old, next any) any {
	switch next := next.(type) {
	case map[string]any:
		all := map[string]any{}
		before, _ := old.(map[string]any)
		maps.Copy(all, before)
		for key, v := range next {
			all[key] = union(before[key], v)
		}
		return all
	case []any:
		if before, _ := old.([]any); len(without(before, next)) > 0 {
			return slices.Concat(before, without(next, before))
		}
	}
	return next
}

// without returns the items that none of the others covers.
func without(items, others []any) []any {
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		return slices.ContainsFunc(others, func(other any) bool { return covers(other, item) })
	})
}

// covers reports whether a grant allows all that another does.
func covers(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		return maps.EqualFunc(fields, part, covers)
	case []any:
		items, _ := whole.([]any)
		return len(without(part, items)) == 0
	}
	return whole == part
}

// narrow releases a widened node again, as it is wanted, if no pod needs more.
func (p *pass) narrow(n *node) {
	outdated := func(user string) bool {
		now := p.byOrigin[user]
		return now == nil || !now.settled
	}
	if n.widened && n.settled && !slices.ContainsFunc(p.users(n), outdated) {
		n.widened, n.narrowing = false, true
		p.advance(n)
	}
}

// users returns the origins whose pods, as they exist, were released with a node's grants.
func (p *pass) users(n *node) []string {
	var origins []string
	for _, objects := range []map[string]*object{p.existing, p.leaving} {
		for _, o := range objects {
			if o.record.uses(n.Origin) {
				origins = append(origins, o.record.Node)
			}
		}
	}
	return origins
}

// lastGranted returns the revision whose grants a release of another must keep at hand.
func (n *node) lastGranted(revision string) string {
	head := n.head()
	if good := cmp.Or(head.Good, head.Revision); n.Grants != "" && good != revision {
		return good
	}
	return ""
}
