package driver

import (
	"cmp"
	"maps"
	"slices"
)

// A node's grants are released before the pods that need the new ones, while
// those that need the old ones still run. So a release only adds to them, and
// a second takes away, once every user has passed at its wanted revision, and lost its old objects.

// KeepsOldGrants reports whether a pod may still need what the node granted before.
func KeepsOldGrants(v View, n *Node) bool {
	users := v.Users(n)
	behind := func(user *Node) bool { return user == nil || !user.Settled }
	return len(users) > 0 && (!n.Settled || slices.ContainsFunc(users, behind) || v.HasOutgoingUsers(n))
}

// LastGranted returns the revision whose grants a release of another must keep at hand.
func LastGranted(n *Node, revision string) string {
	head := n.Head()
	if last := cmp.Or(head.LastHealthy, head.Revision); last != revision {
		return last
	}
	return ""
}

// Union returns one of two values if that holds the other. Where they conflict, next wins.
func Union(old, next any) any {
	switch next := next.(type) {
	case map[string]any:
		all := map[string]any{}
		before, _ := old.(map[string]any)
		maps.Copy(all, before)
		for key, v := range next {
			all[key] = Union(before[key], v)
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
