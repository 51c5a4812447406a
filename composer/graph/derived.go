package graph

import (
	"encoding/json"

	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A Derived output is text that quotes its node's other outputs, as $(self.<output>). No module has to know of it.
type Derived struct {
	Sensitive bool   `json:"sensitive,omitempty"`
	Template  string `json:"template"`
}

// Fill returns the output's value, or nil if output returns nil for one that it quotes.
func (d Derived) Fill(output func(name string) json.RawMessage) json.RawMessage {
	complete := true
	text := ref.Fill(d.Template, func(r ref.Ref) (ref.Value, bool) {
		_, name := r.Output()
		v := output(name)
		complete = complete && v != nil
		return v, v != nil
	})
	if !complete {
		return nil
	}
	return ref.String(text)
}
