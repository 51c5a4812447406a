package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/change"
)

// compare fills in how a node that is on both sides differs.
func (node *Node) compare(before, after *graph.Node) error {
	was, err := manifests(before)
	if err != nil {
		return err
	}
	now, err := manifests(after)
	if err != nil {
		return err
	}
	for _, o := range after.Objects {
		key := keyOf(o)
		if was[key] == nil {
			node.Objects = append(node.Objects, Object{Kind: o.Ref.Kind, Name: o.Ref.Name, Change: Added})
		} else if fields := change.Compare(was[key], now[key]); len(fields) > 0 {
			node.Objects = append(node.Objects, Object{Kind: o.Ref.Kind, Name: o.Ref.Name, Change: Changed, Fields: fields})
		}
	}
	for _, o := range before.Objects {
		if now[keyOf(o)] == nil {
			node.Objects = append(node.Objects, Object{Kind: o.Ref.Kind, Name: o.Ref.Name, Change: Removed})
		}
	}
	if before.ID != after.ID {
		node.MovedFrom = before.ID
	}
	node.Settings = append(change.Compare(settings(before), settings(after)), needs(before, after)...)
	node.Change = Affected
	if len(node.Objects)+len(node.Settings) > 0 || node.MovedFrom != "" {
		node.Change = Changed
	}
	return nil
}

func keyOf(o graph.Object) [2]string { return [2]string{o.Key, o.Ref.Kind} }

// oneReference matches a value that says nothing but where it comes from.
var oneReference = regexp.MustCompile(`^\$\([\w.|-]+\)$`)

// manifests returns a node's objects with no reference filled in, so that neither
// an output nor a digest of a Secret is in them. A Secret's text is masked: it may
// hold what the catalog or a --var put there.
func manifests(n *graph.Node) (map[[2]string]map[string]any, error) {
	all := map[[2]string]map[string]any{}
	for _, o := range n.Objects {
		m, data, err := composer.Fill(o, func(string, string) json.RawMessage { return nil })
		if err != nil {
			return nil, err
		}
		for key, text := range data {
			m.Set(text, "data", key)
		}
		for _, field := range []string{"data", "stringData"} {
			for key, v := range m.Map(field) {
				if o.Ref.Kind == "Secret" && !oneReference.MatchString(m.Text(field, key)) {
					m.Set(change.Hide(v), field, key)
				}
			}
		}
		dropPlumbing(m.Map("spec"))
		delete(m.Map("metadata", "labels"), claim.LabelNode) // MovedFrom says that once.
		all[keyOf(o)] = m
	}
	return all, nil
}

// dropPlumbing removes each variable that a container takes, under the same name,
// from its node's own Secret. That Secret's fields say the same, and say it better.
func dropPlumbing(spec resource.Object) {
	if job := spec.Map("jobTemplate", "spec"); job != nil {
		spec = job
	}
	for _, c := range slices.Concat(spec.List("template", "spec", "containers"), spec.List("template", "spec", "initContainers")) {
		if env, ok := c["env"].([]any); ok {
			c["env"] = slices.DeleteFunc(env, func(item any) bool {
				m, _ := item.(map[string]any)
				from := resource.Object(m).Map("valueFrom", "secretKeyRef")
				return from.Text("name") == "$(object.env)" && from["key"] == m["name"]
			})
		}
	}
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
	s["canary"], s["outputs"], s["sensitiveOutputs"] = list(steps), list(plain), list(secrets)
	if d := n.Data; d != nil {
		s["type"], s["suspend"], s["shareWith"] = d.Type, d.Suspend, list(d.ShareWith)
		s["deletionPolicy"] = map[bool]string{true: "Delete", false: "Retain"}[d.Delete]
		s["approval"] = map[bool]string{true: "Manual", false: "Auto"}[d.Manual]
	}
	if b := n.Borrowed; b != nil && b.Claim != "" {
		s["ref"] = b.Node + " of " + b.Claim
	}
	return s
}

// needs lists the edges that go and those that come, and not the many that stay.
func needs(before, after *graph.Node) []change.Field {
	only := func(a, b *graph.Node) map[string]any {
		return map[string]any{"needs": list(slices.DeleteFunc(slices.Clone(a.Needs), func(id string) bool { return slices.Contains(b.Needs, id) }))}
	}
	return change.Compare(only(before, after), only(after, before))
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
