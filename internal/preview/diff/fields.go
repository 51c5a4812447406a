package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// compare fills in how a node differs. before is nil for a new node, all of which is shown.
func (node *Node) compare(before, after *graph.Node) error {
	isNew := before == nil
	if isNew {
		before = &graph.Node{ID: after.ID}
	}
	was, err := manifests(before)
	if err != nil {
		return err
	}
	now, err := manifests(after)
	if err != nil {
		return err
	}
	if before.ID != after.ID {
		node.MovedFrom = before.ID
	}
	node.Objects = compareObjects(was, now)
	node.Settings = append(fielddiff.Compare(settings(before), settings(after)), needs(before, after)...)
	switch {
	case isNew:
		node.Change = Added
		node.Settings = slices.DeleteFunc(node.Settings, func(f fielddiff.Field) bool { return f.To == "false" })
		for i := range node.Settings {
			node.Settings[i].From = ""
		}
	case len(node.Objects)+len(node.Settings) > 0 || node.MovedFrom != "":
		node.Change = Changed
	default:
		node.Change = Affected
	}
	return nil
}

// compareObjects lists the objects that differ. Of one that exists only for a stage,
// it leaves out what the node's own object of that kind already says.
func compareObjects(was, now []manifest) []Object {
	left, own := map[[3]string]resource.Object{}, map[string]resource.Object{}
	for _, m := range was {
		left[m.key()] = m.fields
	}
	var objects []Object
	said := map[string]map[fielddiff.Field]bool{}
	for _, m := range now {
		o, old := Object{Kind: m.Ref.Kind, Name: m.Ref.Name, Stage: m.stage, Change: Changed}, left[m.key()]
		delete(left, m.key())
		if old == nil {
			o.Change = Added
		}
		if old == nil && m.stage != "" {
			old = own[o.Kind]
		}
		for _, f := range fielddiff.Compare(map[string]any(old), map[string]any(m.fields)) {
			if repeats := m.stage != "" && said[o.Kind][f]; !repeats && (o.Change != Added || !isImplied(o.Kind, f.Path)) {
				o.Fields = append(o.Fields, f)
			}
		}
		if m.stage == "" && own[o.Kind] == nil {
			own[o.Kind], said[o.Kind] = m.fields, map[fielddiff.Field]bool{}
			for _, f := range o.Fields {
				said[o.Kind][f] = true
			}
		}
		if o.Change == Added || len(o.Fields) > 0 {
			objects = append(objects, o)
		}
	}
	for _, m := range was {
		if left[m.key()] != nil {
			objects = append(objects, Object{Kind: m.Ref.Kind, Name: m.Ref.Name, Stage: m.stage, Change: Removed})
		}
	}
	return objects
}

// implied matches the fields of a new object that its heading gives, and Purlin's own labels.
var implied = regexp.MustCompile(`^(apiVersion|kind|metadata\.name)$|\["` + regexp.QuoteMeta(claim.Group) + `/(claim|node|track)"\]$`)

// isImplied reports whether a field of a new object goes without saying. In a NetworkPolicy's spec, Purlin's labels say whom it admits.
func isImplied(kind, path string) bool {
	return implied.MatchString(path) && (kind != "NetworkPolicy" || !strings.HasPrefix(path, "spec."))
}

// settings returns what a node holds besides its objects, under the claim's names where it has them.
func settings(n *graph.Node) map[string]any {
	s := map[string]any{"timeout": n.Timeout.String(), "rollback": n.Rollback, "once": n.Once}
	var steps, secrets, plain []string
	for _, stage := range n.Stages {
		if stage.Canary {
			steps = append(steps, stage.Name+", pause "+stage.Pause.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		if n.Outputs[name].Sensitive {
			secrets = append(secrets, name)
		} else {
			plain = append(plain, name)
		}
	}
	s["jointRollback"], s["verifies"] = n.Joint, list(n.Verifies)
	if n.Import.Name != "" {
		s["import"] = n.Import.String()
	}
	s["stateless"] = list(n.Stateless)
	s["canary"], s["outputs"], s["sensitiveOutputs"] = list(steps), list(plain), list(secrets)
	if d := n.Protection; d != nil {
		s["type"], s["suspend"], s["shareWith"] = d.Type, d.Suspend, list(d.ShareWith)
		s["export.outputs"], s["export.access"] = list(d.Export.Outputs), list(slices.Sorted(maps.Keys(d.Export.Access)))
		s["deletionPolicy"] = map[bool]string{true: "Delete", false: "Retain"}[d.Delete]
		s["approval"] = map[bool]string{true: "Manual", false: "Auto"}[d.Manual]
	}
	if b := n.Shared; n.Kind == graph.SharedEntry {
		s["ref"], s["type"] = b.String(), b.Type
	}
	return s
}

// needs lists the edges that go and those that come, and not the many that stay.
func needs(before, after *graph.Node) []fielddiff.Field {
	only := func(a, b *graph.Node) map[string]any {
		return map[string]any{"needs": list(slices.DeleteFunc(slices.Clone(a.Needs), func(id string) bool { return slices.Contains(b.Needs, id) }))}
	}
	return fielddiff.Compare(only(before, after), only(after, before))
}

func list(items []string) any {
	if len(items) == 0 {
		return nil
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

// sources lists the nodes whose outputs a node uses.
func sources(n *graph.Node) []string {
	used := map[string]bool{}
	for _, o := range n.Objects {
		_, _, _ = composer.Fill(o, func(id, _ string) json.RawMessage { used[id] = true; return nil }) // Only the calls matter.
	}
	return slices.Sorted(maps.Keys(used))
}
