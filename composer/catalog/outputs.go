package catalog

import (
	"cmp"
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/claim"
)

// An Output is one output of a type: a std.#Output.
type Output struct {
	Name        string `json:"-"`
	Description string `json:"-"`
	Sensitive   bool   `json:"sensitive"`
	// Key is the module's name for it.
	Key string `json:"name"`
	// Template makes it of the other outputs.
	Template string `json:"template"`

	// An instance that has no module has one of these four.
	Value json.RawMessage `json:"value"`
	From  struct {
		Object string `json:"object"`
		Expr   string `json:"expr"`
	} `json:"from"`
	Secret    claim.SecretKey `json:"secret"`
	ConfigMap claim.SecretKey `json:"configMap"`
}

// Given reports whether the type says where the value is, for an entry with no module to give it.
func (o Output) Given() bool {
	return o.Value != nil || o.Secret.Name != "" || o.ConfigMap.Name != "" || o.From.Expr != ""
}

// listed returns outputs in the order of their names.
func listed(byName map[string]Output) []Output {
	var outputs []Output
	for _, name := range sortedKeys(byName) {
		o := byName[name]
		o.Name, o.Key = name, cmp.Or(o.Key, name)
		outputs = append(outputs, o)
	}
	return outputs
}

// plainAlias finds a plain output that reads the same value as a sensitive one, and would put it in status.
func plainAlias(outputs []Output) (name, why string) {
	source := func(o Output) string {
		if o.Secret.Name != "" {
			return o.Secret.Name + "/" + o.Secret.Key
		}
		return o.Key
	}
	sensitive := map[string]string{}
	for _, o := range outputs {
		if o.Sensitive {
			sensitive[source(o)] = o.Name
		}
	}
	for _, o := range outputs {
		if other, ok := sensitive[source(o)]; ok && !o.Sensitive {
			return o.Name, "is the same value as the sensitive output " + other + "; mark it sensitive too, or remove it"
		}
	}
	return "", ""
}
