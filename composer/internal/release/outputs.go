package release

import (
	"bytes"
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A value is one output of a node.
type value struct {
	json      ref.Value
	sensitive bool
	// salt keys the digests that a sensitive value goes into. It is the UID of
	// the value's Secret, which only those who can read the value can see.
	salt string
}

// outputs reads those of a node's outputs that exist.
func (p *pass) outputs(n *node) map[string]value {
	if len(n.Outputs) == 0 {
		return nil
	}
	main := mainOf(n.have)
	secrets := map[string]resource.Object{}
	values := make(map[string]value, len(n.Outputs))
	for name, o := range n.Outputs {
		v := value{json: o.Value, sensitive: o.Sensitive, salt: p.Claim.UID()}
		switch {
		case o.Secret.Name != "":
			secret, asked := secrets[o.Secret.Name]
			if !asked {
				if secret, _ = p.get(secretRef(o.Secret.Name)); main == nil || n.Data != nil && n.Data.State != nil && !p.wrote(main.ref, secret) {
					secret = nil
				}
				secrets[o.Secret.Name] = secret
			}
			v.json, v.salt = pick(readOutput(secret, o.Secret.Key), o.Field), secret.UID()
		case o.Expr != "":
			v.json = n.evaluate(o)
		}
		if v.json != nil && main != nil {
			values[name] = p.remember(v)
		}
	}
	return values
}

func (p *pass) remember(v value) value {
	if v.sensitive {
		p.secrets = append(p.secrets, ref.AsText(v.json))
	}
	return v
}

// wrote reports whether a Terraform object wrote an outputs Secret. A restore
// strips the owner, and tofu-controller never puts it back.
func (p *pass) wrote(terraform claim.ObjectRef, secret resource.Object) bool {
	if owner := secret.Controller(); owner != nil {
		return owner.Text("kind") == terraform.Kind && owner.Text("name") == terraform.Name
	}
	return secret.Label(claim.LabelClaim) == p.name
}

// readOutput decodes a key of an outputs Secret. A string is stored as it is;
// any other type as JSON, beside a key that says so.
func readOutput(secret resource.Object, key string) ref.Value {
	text, ok := secret.SecretValue(key)
	if !ok {
		return nil
	}
	var compact bytes.Buffer
	if secret.Get("data", key+"__type") != nil && json.Compact(&compact, []byte(text)) == nil {
		return compact.Bytes()
	}
	return ref.String(text)
}

func pick(v ref.Value, field string) ref.Value {
	if field == "" {
		return v
	}
	var fields map[string]ref.Value
	_ = json.Unmarshal(v, &fields) // Anything but a map has no such field.
	return fields[field]
}

func (n *node) evaluate(out graph.Output) ref.Value {
	for _, o := range n.have {
		if o.record.Key == out.Object {
			v, _ := health.Eval(out.Expr, o.live) // An error means that the field is not there yet.
			return v
		}
	}
	return nil
}

// missingOutput returns the first of a node's outputs that has no value.
func (n *node) missingOutput() string {
	if len(n.values) == len(n.Outputs) {
		return ""
	}
	for _, name := range sortedKeys(n.Outputs) {
		if _, ok := n.values[name]; !ok {
			return name
		}
	}
	return ""
}

// shared returns what the claims that may ref a node need to know.
func (n *node) shared() *claim.Shared {
	if n.Data == nil || len(n.Data.ShareWith) == 0 {
		return nil
	}
	s := &claim.Shared{Type: n.Data.Type, With: n.Data.ShareWith, Open: n.open, Secrets: map[string]claim.SecretKey{}}
	for name, o := range n.Outputs {
		if o.Sensitive && o.Secret.Name != "" {
			s.Secrets[name] = o.Secret
		}
	}
	return s
}
