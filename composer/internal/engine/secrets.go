package engine

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/redact"
)

// secrets holds the sensitive values that have been read, to keep them out of the status.
type secrets struct {
	all redact.Set
	// hasInputs says that the values in plans and input Secrets have been added, which only a message needs.
	hasInputs bool
}

// readOutputs has each node's driver read its outputs, and masks the plain ones that show a sensitive value.
func (v *view) readOutputs() {
	var sensitive []string
	for _, n := range v.nodes {
		misses := v.misses
		n.Current = n.driver.Outputs(v, &n.Node)
		n.unanswered = v.misses > misses
		n.deriveOutputs()
		v.joinOutputs(n)
	}
	for _, n := range v.nodes {
		for _, value := range n.Current.Values {
			if value.Sensitive {
				sensitive = append(sensitive, ref.AsText(value.JSON))
				v.secrets.all.Add(sensitive[len(sensitive)-1])
			}
		}
	}
	if len(sensitive) == 0 {
		return
	}
	for _, n := range v.nodes {
		for name, value := range n.Current.Values {
			if value.Sensitive {
				continue
			}
			if masked := v.secrets.all.CleanJSON(value.JSON); !bytes.Equal(masked, value.JSON) {
				if n.masked == nil {
					n.masked = map[string]json.RawMessage{}
				}
				n.masked[name], value.Sensitive = masked, repeats(value.JSON, sensitive)
				n.Current.Values[name] = value
			}
		}
	}
}

// repeats reports whether a plain output holds a sensitive text or a URL's
// password, and so is sensitive itself. It is not enough that it shares an
// element with a sensitive list or map, which may be as harmless as a host's name.
func repeats(output json.RawMessage, sensitive []string) bool {
	var texts redact.Set
	for _, text := range sensitive {
		if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
			texts.Add(text)
		}
	}
	return !bytes.Equal(texts.CleanJSON(output), output)
}

// redact removes every sensitive value that this claim has. Old values are found in the input Secrets.
func (v *view) redact(text string) string {
	if text == "" {
		return ""
	}
	if !v.secrets.hasInputs {
		v.secrets.hasInputs = true
		for _, n := range v.nodes {
			if n.Current.Plan != nil {
				n.Current.Plan.AddSensitive(&v.secrets.all)
			}
		}
		for _, o := range v.existing {
			if o.Record.Role == graph.Input && driver.Is(driver.Secret(""), o.Ref) || driver.Generated(o) {
				for key := range o.Data {
					value, _ := o.Live.SecretValue(key)
					v.secrets.all.Add(value)
				}
			}
		}
	}
	return v.secrets.all.Clean(text)
}

// oneLine makes a controller's text fit for a status. Values are removed before
// the text is reflowed or cut, either of which could hide one from the search.
func (v *view) oneLine(text string) string {
	const limit = 300
	if text == "" {
		return ""
	}
	line := []rune(v.secrets.all.Withhold(v.redact(health.ErrorLine(v.redact(text)))))
	if len(line) > limit {
		return string(line[:limit]) + "..."
	}
	return string(line)
}
