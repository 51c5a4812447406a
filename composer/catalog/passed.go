package catalog

import (
	"cmp"
	"encoding/json"
	"strings"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// keepsReferences fails if the type computed from the text of a reference, as encoding it would. A type may also
// leave a parameter unused, so one whose reference is gone is tried with another, to see whether that changes anything.
func (inst *Instance) keepsReferences(v cue.Value, s *schema.Schema, in TypeInput) error {
	for _, name := range sortedKeys(in.Params) {
		text := string(ref.Marshal(in.Params[name]))
		for _, r := range ref.Parse(text).Refs() {
			if strings.Contains(inst.sent(s), r.String()) {
				continue
			}
			other, changed := &Instance{Params: map[string]any{}}, in
			changed.Params = nil
			another := ref.Ref{Path: append([]string{"other"}, r.Path...)}.String()
			_ = json.Unmarshal([]byte(strings.ReplaceAll(string(ref.Marshal(in.Params)), r.String(), another)), &changed.Params) // It was just encoded.
			if other.fill(v, s, changed) == nil && other.sent(s) != inst.sent(s) {
				return ParamError{claim.Path{name}, "cannot hold " + r.String() + ", because the type computes from the text; give a constant"}
			}
		}
	}
	return nil
}

// sent returns the text of all of an instance that reaches an object.
func (inst *Instance) sent(s *schema.Schema) string {
	all := []any{inst.Vars, inst.Module, inst.Access}
	for _, name := range sortedKeys(inst.Params) {
		if f := s.Fields[name]; f != nil && f.Var != "" {
			all = append(all, inst.Params[name])
		}
	}
	text := string(ref.Marshal(all))
	if out := cmp.Or(inst.Objects, inst.Companions); out != nil {
		for _, o := range out.Objects {
			text += o.Manifest + string(ref.Marshal(o.Data))
		}
	}
	return text
}
