package driver

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// External is the revision of a node that has outputs and makes nothing. They may lead to data that is not the claim's.
const External = "external"

// Outputs is what a node gives to those that need it.
type Outputs struct {
	// Values holds the outputs that exist, by name.
	Values map[string]Value
	// Marked lists those that are sensitive although they are declared plain, by name.
	Marked []string
	// Plan is the last one, while the controller is at work or has failed. Its messages may quote what the plan marks sensitive.
	Plan *tfplan.Plan
	// Owner is the object of another claim that they come from. The node's dependants hold a Usage on it.
	Owner claim.ObjectRef
	// Uses is Owner for a claim of another namespace.
	Uses []Use
	// Upstream holds the EntryDigest of each entry of another claim that they depend on.
	Upstream []string
	// Withheld says that another tenant has not given what the node needs, so that no override opens its gate.
	Withheld bool
}

// A Value is one output.
type Value struct {
	JSON      ref.Value
	Sensitive bool
	// Salt keys the digests that a sensitive value goes into. It is the UID of
	// the value's Secret, which only those who can read the value can see.
	Salt string
	// At is where another claim can read the value: a Secret that is labelled as this claim's.
	At claim.SecretKey
	// Own is the object of the node that the value names, if its type offers that to workloads.
	Own *Object
}

// ReadOutputs reads the outputs that a node declares. A node has none until its
// Main object exists. accept, if it is set, says whether a Secret is the right one.
func ReadOutputs(v View, n *Node, accept func(main *Object, secret resource.Object) bool) Outputs {
	if len(n.Outputs) == 0 {
		return Outputs{}
	}
	main := MainOf(n.Existing)
	// What the outputs are read from is asked for even before there is a Main object.
	outputs := readOutputs(v, n, func(secret resource.Object) bool { return main == nil || accept == nil || accept(main, secret) })
	if main == nil {
		clear(outputs.Values)
	}
	return outputs
}

// ReadDeclared is ReadOutputs, for a node that makes no objects.
func ReadDeclared(v View, n *Node) Outputs {
	return readOutputs(v, n, func(resource.Object) bool { return true })
}

func readOutputs(v View, n *Node, accept func(secret resource.Object) bool) Outputs {
	secrets := map[string]resource.Object{}
	values := make(map[string]Value, len(n.Outputs))
	for name, out := range n.Outputs {
		value := Value{JSON: out.Value, Sensitive: out.Sensitive, Salt: v.Claim().UID()}
		switch {
		case out.Secret.Name != "":
			secret, read := secrets[out.Secret.Name]
			if !read {
				if secret = contentOf(v, n, Secret(out.Secret.Name)); !accept(secret) {
					secret = nil
				}
				secrets[out.Secret.Name] = secret
			}
			value.JSON, value.Salt = pick(ReadSecretKey(secret, out.Secret.Key), out.Field), secret.UID()
			if secret.Label(claim.LabelClaim) == v.Name() {
				value.At = claim.SecretKey{Name: secret.Text("metadata", "name"), Key: out.Secret.Key}
			}
		case out.ConfigMap.Name != "":
			if text, ok := contentOf(v, n, configMap(out.ConfigMap.Name)).Get("data", out.ConfigMap.Key).(string); ok {
				value.JSON = ref.String(text)
			}
		case out.Own.Key != "":
			if value.Own = n.Newest(out.Own.Key); value.Own != nil {
				value.JSON = ref.String(value.Own.Ref.Name)
			}
		case out.Text != "":
			value.JSON, value.Salt = fillGenerated(n, out.Text)
		case out.Expr != "":
			value.JSON = evaluate(n, out)
		}
		if value.JSON != nil {
			values[name] = value
		}
	}
	return Outputs{Values: values}
}

func configMap(name string) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: "v1", Kind: "ConfigMap", Name: name}
}

// contentOf finds a Secret or a ConfigMap by its name or, if it is one of the node's own, as $(object.<key>).
func contentOf(v View, n *Node, named claim.ObjectRef) resource.Object {
	if named.Name[0] != '$' {
		found, _ := v.Get(named)
		return found
	}
	if r := ref.Parse(named.Name).Alone(); r != nil && r.Root() == ref.ObjectRoot {
		if o := n.Newest(r.Path[1]); o != nil && Is(named, o.Ref) {
			return o.Live
		}
	}
	return nil
}

// OutputMissing is the verdict on a node that lacks one of its outputs.
func OutputMissing(n *Node, name string) health.Verdict {
	verdict := health.Verdict{State: health.Failed, Reason: "OutputMissing", Message: fmt.Sprintf("has no value for its output %q", name)}
	out := n.Outputs[name]
	from, key := Secret(out.Secret.Name), out.Secret.Key
	if from.Name == "" {
		from, key = configMap(out.ConfigMap.Name), out.ConfigMap.Key
	}
	// A module's outputs Secret is Purlin's own business, and so is an object with a name that Purlin gives.
	if from.Name != "" && from.Name[0] != '$' && n.Source.Key == "" {
		verdict.Message += fmt.Sprintf(", which is the key %q of %s", key, from)
	}
	return verdict
}

// TypeSuffix ends the key that marks an output as JSON. A string is stored as it is, with no such key.
const TypeSuffix = "__type"

// ReadSecretKey decodes the output at a key of a Secret, or returns nil.
func ReadSecretKey(secret resource.Object, key string) ref.Value {
	text, ok := secret.SecretValue(key)
	if !ok {
		return nil
	}
	if secret.Has("data", key+TypeSuffix) {
		if compact := new(bytes.Buffer); json.Compact(compact, []byte(text)) == nil {
			return compact.Bytes()
		}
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

func evaluate(n *Node, out graph.Output) ref.Value {
	o := n.Newest(out.Object)
	if o == nil {
		return nil
	}
	v, _ := health.Eval(out.Expr, o.Live) // An error means that the field is not there yet.
	return v
}

// PrivateSecret returns the manifest, without data, of a Secret that never changes and that no peer is sent.
func PrivateSecret(name string, labels map[string]string) string {
	return string(ref.Marshal(map[string]any{
		"apiVersion": "v1", "kind": "Secret", "immutable": true,
		"metadata": map[string]any{"name": name, "labels": labels, "annotations": map[string]string{"liqo.io/skip-reflection": "true"}},
	}))
}
