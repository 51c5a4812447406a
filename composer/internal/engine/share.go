package engine

import (
	"cmp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/shorthost"
)

// Another claim reads a node's plain outputs from the status. One in this namespace reads the
// sensitive ones from any Secret that is labelled as this claim's, and a value that is anywhere
// else, as in a Secret that an operator made, is copied to such a Secret. One in another namespace
// reads only the Secret of the export, which has nothing but what is exported, and a label for each such claim.

// The keys of those two Secrets in their node. No template's key has a slash.
const (
	copyKey   = "purlin/outputs"
	exportKey = "purlin/export"
)

var serviceKind = claim.ObjectRef{APIVersion: "v1", Kind: "Service"}

// forOthers reports whether an object is one of those Secrets.
func forOthers(o *driver.Object) bool { return o.Record.Key == copyKey || o.Record.Key == exportKey }

func (n *node) isShared() bool { return n.Protection != nil && len(n.Protection.ShareWith) > 0 }

func (n *node) sharedAtHome() bool {
	return slices.ContainsFunc(n.Protection.ShareWith, func(item string) bool { return !graph.IsQualified(item) })
}

// copyOf returns the Secret that a shared node must have for the claims of this namespace, or nil.
func (v *view) copyOf(n *node) *driver.Object {
	names := slices.DeleteFunc(sortedKeys(n.Current.Values), func(name string) bool { return !n.hides(name) || n.Current.Values[name].At.Name != "" })
	if len(names) == 0 || !n.sharedAtHome() {
		return nil
	}
	return v.secretOf(n, copyKey, "-shared", names, map[string]string{})
}

// exportOf returns the Secret that a shared node must have for the claims of other namespaces, or nil.
// It may be empty, since it is also how they learn that they are listed.
func (v *view) exportOf(n *node) *driver.Object {
	if !slices.ContainsFunc(n.Protection.ShareWith, graph.IsQualified) {
		return nil
	}
	labels := map[string]string{claim.LabelExport: "true"}
	for _, item := range n.Protection.ShareWith {
		if graph.IsQualified(item) {
			labels[graph.ExportLabel(item)] = "true"
		}
	}
	names := slices.DeleteFunc(n.Protection.Export.All(), func(name string) bool { return !n.hides(name) })
	o := v.secretOf(n, exportKey, "-export", names, labels)
	// It outlives the entry's Main objects, since an admission policy keeps the namespace for its sake.
	o.Record.Role = graph.Input
	return o
}

// secretOf returns a Secret with some of a node's outputs. It adds to labels.
func (v *view) secretOf(n *node, key, suffix string, outputs []string, labels map[string]string) *driver.Object {
	text, salts := map[string]string{}, []string(nil)
	for _, name := range outputs {
		value := n.Current.Values[name]
		if text[name], salts = ref.AsText(value.JSON), append(salts, value.Salt); value.JSON[0] != '"' {
			text[name+driver.TypeSuffix] = ""
		}
	}
	o := &driver.Object{Record: driver.Record{Key: key, Naming: graph.ByContent}}
	data, name := nameByContent("Secret", cmp.Or(standsFor(n.Existing).Name, v.name+"-"+n.OutputsKey)+suffix, text, salts, n.Existing)
	labels[claim.LabelClaim], labels[claim.LabelNode] = v.name, n.ID
	o.Ref, o.Data = driver.Secret(name), data
	o.Key, o.Manifest = driver.KeyOf(o.Ref), driver.PrivateSecret(name, labels)
	return o
}

// hides reports whether the status does not show one of the node's outputs as it is.
func (n *node) hides(output string) bool {
	return n.Current.Values[output].Sensitive || n.masked[output] != nil
}

// export sends those Secrets, once the node has passed. The one before stays until its successor exists.
func (r *reconciler) export(n *node, c *candidate) {
	if !n.isShared() || !c.Passed {
		return
	}
	for _, o := range []*driver.Object{r.copyOf(n), r.exportOf(n)} {
		if o == nil {
			continue
		}
		if r.existing[o.Key] != nil {
			r.send(n, c, o)
			continue
		}
		if r.moving = true; driver.CheckName(r.view, o.Ref, r.owns) == nil {
			r.send(n, c, o)
		}
		if last := n.Newest(o.Record.Key); last != nil {
			r.send(n, c, last.Again(last.Manifest))
		}
	}
}

// shared returns what the claims that may ref a node need to know.
func (v *view) shared(n *node) *claim.Shared {
	if !n.isShared() {
		return nil
	}
	s := &claim.Shared{Type: n.Protection.Type, With: n.Protection.ShareWith, Open: n.open, Secrets: map[string]claim.SecretKey{}, Needs: v.upstream(n)}
	var copied string
	if o := v.copyOf(n); o != nil {
		copied, s.Open = o.Ref.Name, s.Open && v.existing[o.Key] != nil
	}
	for name, value := range n.Current.Values {
		if n.hides(name) && n.sharedAtHome() {
			s.Secrets[name] = cmp.Or(value.At, claim.SecretKey{Name: copied, Key: name})
		}
	}
	if o := v.exportOf(n); o != nil {
		e := n.Protection.Export
		s.Export = &claim.Export{Outputs: e.Outputs, Access: e.Access, ShortHosts: v.shortHosts(n), Secret: o.Ref.Name, Objects: v.kept(n)}
	}
	return s
}

// kept returns the objects that a user in another namespace cannot do without. The node's own Usages keep its inputs.
func (v *view) kept(n *node) []claim.ObjectRef {
	var refs []claim.ObjectRef
	for _, o := range n.Objects {
		if (o.Role == graph.Main || o.Role == "") && o.Naming == "" && v.Existing(o.Ref) != nil {
			refs = append(refs, o.Ref)
		}
	}
	// An object that a held change would replace is still the one in use.
	if main := standsFor(n.Existing); main.Name != "" && !slices.Contains(refs, main) {
		refs = append(refs, main)
	}
	if companions := v.byID[n.ID+graph.CompanionsSuffix]; companions != nil {
		refs = append(refs, v.kept(companions)...)
	}
	return refs
}

// neededToLinger returns what else an entry's Main object must keep, in a claim whose teardown another
// namespace can hold up for days: the content that its next pod would mount, and the policies that isolate it.
func (r *reconciler) neededToLinger(by *driver.Object, byNode map[string][]*driver.Object) []driver.Use {
	if by.Record.Role != graph.Main || by.Record.Protection == nil || outlivesClaim(by) {
		return nil
	}
	var used []driver.Use
	for _, id := range append([]string{by.Record.Node}, by.Record.Needs...) {
		for _, o := range byNode[id] {
			content := id == by.Record.Node && o.Record.Naming == graph.ByContent && o.Record.Role == "" && !forOthers(o)
			if (content || o.Record.Role == graph.Isolating) && r.stays(o) {
				used = append(used, driver.Use{ObjectRef: o.Ref})
			}
		}
	}
	return used
}

// shortHosts returns the exported outputs that name a Service of this namespace as only a pod here can.
func (v *view) shortHosts(n *node) []string {
	return slices.DeleteFunc(n.Protection.Export.All(), func(name string) bool {
		hosts := shorthost.In(name, ref.AsText(n.Current.Values[name].JSON))
		if len(hosts) == 0 {
			return true
		}
		// A query by name would show Crossplane a part of a value that may be sensitive.
		services, _ := v.List(serviceKind, nil)
		for _, service := range services {
			if slices.Contains(hosts, service.Text("metadata", "name")) {
				return false
			}
		}
		return true
	})
}

// upstream returns the digests of the entries of other claims that a node depends on, at any remove.
func (v *view) upstream(n *node) []string {
	var all []string
	seen := map[string]bool{}
	var follow func(*node)
	follow = func(n *node) {
		all = append(all, n.Current.Upstream...)
		for _, id := range n.Needs {
			if !seen[id] {
				seen[id] = true
				follow(v.byID[id])
			}
		}
	}
	follow(n)
	slices.Sort(all)
	return slices.Compact(all)
}
