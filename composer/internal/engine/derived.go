package engine

import (
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// deriveOutputs adds the outputs that are made of a node's others, once it has any.
func (n *node) deriveOutputs() {
	values := n.Current.Values
	if len(values) == 0 && (values == nil || len(n.Outputs) > 0) {
		return
	}
	for name, d := range n.Derived {
		value := driver.Value{Sensitive: d.Sensitive}
		value.JSON = d.Fill(func(name string) json.RawMessage {
			part := values[name]
			value.Sensitive, value.Salt = value.Sensitive || part.Sensitive, value.Salt+part.Salt
			return part.JSON
		})
		if value.JSON != nil {
			values[name] = value
		}
	}
}
