package engine

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// Old pods keep their content until a release has passed. Pods cannot be read, so
// content is Unused from when it is made until a pod is seen at work with it. What
// is replaced while still Unused goes at once, and unfinished edits do not pile up.

// podContent reports whether an object is named by its data, and is no runner's input.
func podContent(o *driver.Object) bool {
	return o.Record.Naming == graph.ByContent && o.Record.Role == "" && !forOthers(o)
}

// names reports whether an object, or what it would roll back to, refers to some content.
func names(o, content *driver.Object) bool {
	quoted := `"` + content.Ref.Name + `"`
	return o.Record.Naming != graph.ByContent && (strings.Contains(o.Manifest, quoted) || strings.Contains(o.Fallback, quoted))
}

// noteUse returns a held object, without the mark Unused once that is no longer true.
func (v *view) noteUse(o *driver.Object) *driver.Object {
	if !o.Record.Unused {
		return o
	}
	n := v.byStableID[o.Record.Node]
	passed := n != nil && n.Prior.Passed != "" && n.Prior.Revision == o.Record.Revision
	if !passed && !slices.ContainsFunc(v.byNode[o.Record.Node], func(user *driver.Object) bool {
		serving := v.kinds.of(user).Serving
		return names(user, o) && (serving == nil || serving(user))
	}) {
		return o
	}
	used := *o
	used.Record.Unused = false
	return &used
}

// superseded returns the content of a node that neither a step nor any object that stays refers to, oldest first.
func (r *reconciler) superseded(n *node, s *driver.Step, stays func(*driver.Object) bool) []*driver.Object {
	var content []*driver.Object
	for _, o := range n.Existing {
		if podContent(o) && r.sent[o.Key].held && !sends(s, o) && !slices.ContainsFunc(n.Existing, func(user *driver.Object) bool { return stays(user) && names(user, o) }) {
			content = append(content, r.sent[o.Key].Object)
		}
	}
	slices.SortStableFunc(content, func(a, b *driver.Object) int { return a.Record.Compare(&b.Record) })
	return content
}

// unusedContent returns what no pod has used, and nothing in the cluster refers to any more.
func (r *reconciler) unusedContent(n *node, s *driver.Step) []*driver.Object {
	all := r.superseded(n, s, func(*driver.Object) bool { return true })
	return slices.DeleteFunc(all, func(o *driver.Object) bool { return !o.Record.Unused })
}

func sends(s *driver.Step, o *driver.Object) bool {
	return slices.ContainsFunc(s.Objects, func(sent *driver.Object) bool { return sent.Key == o.Key })
}
