package catalog

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// fix records the settings whose change would replace what the entry made.
func (x *expansion) fix(e *entry, vars map[string]any, secretVars map[string]string) {
	in, inst := e.infra, e.infra.instance
	made := in.typ.name
	if inst.module == nil {
		made += " (in the cluster)"
	}
	e.node.Fixed = map[string]graph.Fixed{"type": {Value: quote(made), Why: "it would destroy what exists"}}
	for name, onChange := range inst.replaces {
		variable, f := name, in.typ.params.Fields[name]
		if f != nil {
			variable = f.Var
		}
		value := vars[variable]
		if text, secret := secretVars[variable]; secret {
			value = text
		} else if variable == "" {
			value = inst.params[name]
		}
		e.node.Fixed[in.typ.name+"."+name] = graph.Fixed{
			Value: x.unfilled(string(ref.Marshal(value))), Approvable: onChange == "Approve", Why: "it would replace what exists",
		}
	}
}

// unfilled escapes the references to sensitive outputs. A fixed setting is kept in an
// annotation, which may hold neither such a value nor its digest, so the wiring stands for it.
func (x *expansion) unfilled(text string) string {
	var out ref.Text
	for _, part := range ref.Parse(text) {
		switch {
		case part.Ref == nil:
			out = out.WithLiteral(part.Literal)
		case x.isSensitive(*part.Ref):
			out = out.WithLiteral(x.byOrigin(*part.Ref).String())
		default:
			out = append(out, part)
		}
	}
	return out.String()
}

// byOrigin names an output by what makes it, which a renamed key does not change and another ref does.
func (x *expansion) byOrigin(r ref.Ref) ref.Ref {
	id, output := r.Output()
	n := x.byID[id].node
	origin := n.Origin
	if n.Borrowed != nil {
		origin = n.Borrowed.Claim + "." + n.Borrowed.Node
	}
	return ref.Ref{Path: slices.Concat(strings.Split(origin, "."), []string{output}), Filters: r.Filters}
}
