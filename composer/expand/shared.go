package expand

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
)

// prepareRef makes the node for another claim's entry.
func (x *expansion) prepareRef(e *entry) {
	in, at := e.infra, e.path.Field("ref")
	e.schema.Missing(e.data, e.path, &x.problems)
	for name := range e.data {
		if name != "ref" && name != "dependsOn" && x.types[name] == nil {
			x.problems.AddKey(e.path.Field(name), "is for the claim that owns the entry, and cannot stand beside ref")
		}
	}
	convert(e.data, in)
	namespace, _ := object(e.data, "ref")["namespace"].(string)
	if namespace == x.claim.Namespace {
		namespace = ""
	}
	if in.Ref.Claim == x.claim.Name && namespace == "" {
		x.problems.Add(at.Field("claim"), "is this claim; refer to infra.%s directly", in.Ref.Key)
	}
	e.node.Kind = graph.SharedEntry
	e.node.Shared = graph.SharedRef{Namespace: namespace, Claim: in.Ref.Claim, Node: infraField + "." + in.Ref.Key, Type: in.Ref.Type}
	if in.typ = x.types[in.Ref.Type]; in.typ == nil && in.Ref.Type != "" {
		x.problems.Add(at.Field("type"), "there is no type %q%s", in.Ref.Type, hint(in.Ref.Type, x.types))
	}
	if in.typ != nil && len(in.typ.Outputs) > 0 {
		e.node.Outputs, in.outputsKnown = declared(in.typ.Outputs), true
		return
	}
	// A wrong guess costs no secret: the composer checks again when it binds.
	in.sensitive = func(output string) bool {
		return slices.ContainsFunc(x.catalog.Types(), func(t catalog.Type) bool {
			return slices.ContainsFunc(t.Outputs, func(o catalog.Output) bool { return o.Name == output && o.Sensitive })
		})
	}
}
