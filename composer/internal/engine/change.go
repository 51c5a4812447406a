package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// changeOf compares a step with the objects that exist.
func (v *view) changeOf(n *node, s *driver.Step) change.Change {
	c := change.Change{Node: n.ID, Settings: changedSettings(n, s)}
	for _, o := range s.Objects {
		was := v.existing[o.Key]
		switch {
		case was == nil || was.Record.Node != n.StableID:
			c.Added = append(c.Added, o.Ref)
			continue
		case was.Manifest != o.Manifest:
			c.Changed = append(c.Changed, o.Ref)
		}
		if !controlled(was) {
			c.Adopted = append(c.Adopted, o.Ref)
		}
	}
	for _, o := range n.Existing {
		switch {
		case wants(s, o):
		case retainsLeftover(n, o):
			c.Retained = append(c.Retained, o.Ref)
		case holdsData(o):
			c.Removed, c.Destroyed = append(c.Removed, o.Ref), append(c.Destroyed, o.Ref)
		default:
			c.Removed = append(c.Removed, o.Ref)
		}
	}
	return c
}

func controlled(o *driver.Object) bool {
	owners, _ := o.Live.Get("metadata", "ownerReferences").([]any)
	return slices.ContainsFunc(owners, func(owner any) bool {
		fields, _ := owner.(map[string]any)
		return fields["controller"] == true
	})
}

// wants reports whether an existing object, or a newer one in its place, is
// part of a step or of the revision that the step leads to.
func wants(s *driver.Step, o *driver.Object) bool {
	in := func(objects []*driver.Object) bool {
		return slices.ContainsFunc(objects, func(wanted *driver.Object) bool {
			return wanted.Key == o.Key || o.Record.Naming != "" && wanted.Record.Naming == o.Record.Naming && wanted.Record.Key == o.Record.Key
		})
	}
	if in(s.Objects) || s.Receipt != nil && s.Receipt.Key == o.Key || forOthers(o) || o.Record.Key == driver.FuseKey {
		return true
	}
	return s.Wanted != nil && (in(s.Wanted.Objects) || slices.ContainsFunc(s.Wanted.Stages, func(stage driver.Stage) bool { return in(stage.Bound) }))
}

func changedSettings(n *node, s *driver.Step) []change.Setting {
	was := releasedProtection(n)
	if s.Wanted == nil || was == nil {
		return nil
	}
	var changed []change.Setting
	for name, now := range s.Wanted.Fixed {
		if before, ok := was.Fixed[name]; ok && before != now && name != graph.FixedImport {
			changed = append(changed, change.Setting{Name: name, From: before, To: now})
		}
	}
	if before, now := was.Fixed[graph.FixedImport], s.Wanted.Fixed[graph.FixedImport]; before != now && len(was.Fixed) > 0 {
		changed = append(changed, change.Setting{Name: graph.FixedImport, From: cmp.Or(before, `""`), To: cmp.Or(now, `""`)})
	}
	slices.SortFunc(changed, func(a, b change.Setting) int { return strings.Compare(a.Name, b.Name) })
	return changed
}

// changes returns the changes that there is anything to say about, in the order of the status.
func (r *reconciler) changes() []change.Change {
	var all []change.Change
	for _, n := range r.nodes {
		if c := n.change; !c.Empty() || len(c.Retained)+len(c.Adopted)+len(c.Settings) > 0 || c.Plan != nil || c.Approval != "" {
			all = append(all, c)
		}
	}
	for _, gone := range r.removed {
		all = append(all, gone.change)
	}
	return all
}
