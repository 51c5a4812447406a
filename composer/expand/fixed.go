package expand

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// fix records the settings whose change would replace what the entry made.
func (x *expansion) fix(e *entry, vars map[string]any, secretVars map[string]string) {
	in, inst := e.infra, e.infra.instance
	made := in.typ.Name
	if inst.Module == nil {
		made += " (in the cluster)"
	}
	e.node.Fixed = map[string]graph.Fixed{"type": {Value: quote(made), Why: "it would destroy what exists"}}
	for name, onChange := range inst.Replaces {
		variable, f := name, in.typ.Params.Fields[name]
		if f != nil {
			variable = f.Var
		}
		value := vars[variable]
		if text, secret := secretVars[variable]; secret {
			value = text
		} else if variable == "" {
			value = inst.Params[name]
		}
		fixed := graph.Fixed{Value: x.unfilled(string(ref.Marshal(value))), Approvable: onChange == "Approve", Why: "it would replace what exists"}
		// What was released has the value under the parameter's first name.
		if f != nil && len(f.RenamedFrom) > 0 {
			fixed.Name, name = in.typ.Name+"."+name, f.RenamedFrom[0]
		}
		e.node.Fixed[in.typ.Name+"."+name] = fixed
	}
}

// unfilled escapes the references to sensitive outputs. A fixed setting is kept in an
// annotation, which may hold neither such a value nor its digest, so the wiring stands for it.
func (x *expansion) unfilled(text string) string {
	var out ref.Builder
	for _, part := range ref.Parse(text) {
		switch {
		case part.Ref == nil:
			out.Literal(part.Literal)
		case x.isSensitive(*part.Ref):
			out.Literal(x.byStableID(*part.Ref).String())
		default:
			out.Add(part)
		}
	}
	return out.Take().String()
}

// byStableID names an output by what makes it, which a renamed key does not change and another ref does.
func (x *expansion) byStableID(r ref.Ref) ref.Ref {
	id, output := r.Output()
	n := x.byID[id].node
	stableID := n.StableID
	if n.Kind.IsShared() {
		stableID = n.Shared.Claim + "." + n.Shared.Node
	}
	return ref.Ref{Path: slices.Concat(strings.Split(stableID, "."), []string{output}), Filters: r.Filters}
}
