package engine

import (
	"cmp"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// Another claim reads a node's plain outputs from the status, and its sensitive
// ones only from a Secret that is labelled as this claim's. A value that is
// anywhere else, as in a Secret that an operator made, is copied to such a Secret.

// exportKey is that Secret's key in its node. No template's key has a slash.
const exportKey = "purlin/outputs"

// exportOf returns the Secret that a node must have for the claims that it is shared with, or nil.
func (v *view) exportOf(n *node) *driver.Object {
	if n.Protection == nil || len(n.Protection.ShareWith) == 0 {
		return nil
	}
	text, salts := map[string]string{}, []string(nil)
	for _, name := range sortedKeys(n.Current.Values) {
		value := n.Current.Values[name]
		if !n.hides(name) || value.At.Name != "" {
			continue
		}
		if text[name], salts = ref.AsText(value.JSON), append(salts, value.Salt); value.JSON[0] != '"' {
			text[name+driver.TypeSuffix] = ""
		}
	}
	if len(text) == 0 {
		return nil
	}
	o := &driver.Object{Record: driver.Record{Key: exportKey, Naming: graph.ByContent}}
	data, name := nameByContent("Secret", cmp.Or(standsFor(n.Existing).Name, v.name+"-"+n.OutputsKey)+"-shared", text, salts, n.Existing)
	o.Ref, o.Data = driver.Secret(name), data
	o.Key, o.Manifest = driver.KeyOf(o.Ref), driver.PrivateSecret(name, map[string]string{claim.LabelClaim: v.name, claim.LabelNode: n.ID})
	return o
}

// hides reports whether the status does not show one of the node's outputs as it is.
func (n *node) hides(output string) bool {
	return n.Current.Values[output].Sensitive || n.masked[output] != nil
}

// export sends that Secret, once the node has passed. The one before stays until this one exists.
func (r *reconciler) export(n *node, c *candidate) {
	o := r.exportOf(n)
	if o == nil || !c.Passed {
		return
	}
	if r.existing[o.Key] != nil {
		r.send(n, c, o)
		return
	}
	if r.moving = true; driver.CheckName(r.view, o.Ref, r.owns) == nil {
		r.send(n, c, o)
	}
	if last := n.Newest(exportKey); last != nil {
		r.send(n, c, last.Again(last.Manifest))
	}
}

// shared returns what the claims that may ref a node need to know.
func (v *view) shared(n *node) *claim.Shared {
	if n.Protection == nil || len(n.Protection.ShareWith) == 0 {
		return nil
	}
	s := &claim.Shared{Type: n.Protection.Type, With: n.Protection.ShareWith, Open: n.open, Secrets: map[string]claim.SecretKey{}}
	var exported string
	if o := v.exportOf(n); o != nil {
		exported, s.Open = o.Ref.Name, s.Open && v.existing[o.Key] != nil
	}
	for name, value := range n.Current.Values {
		if n.hides(name) {
			s.Secrets[name] = cmp.Or(value.At, claim.SecretKey{Name: exported, Key: name})
		}
	}
	return s
}
