package expand

import (
	"fmt"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// selfRoot is the root of a type's references to its own entry's outputs.
const selfRoot = "self"

// placeOutputs says where each output of an entry is found.
func (x *expansion) placeOutputs(e *entry) {
	in := e.infra
	e.node.Outputs, e.node.Derived = map[string]graph.Output{}, map[string]graph.Derived{}
	for _, o := range in.instance.Outputs {
		ofObjects := graph.Output{Sensitive: o.Sensitive, Secret: o.Secret, Value: o.Value, Object: o.From.Object, Expr: o.From.Expr}
		switch given := o.Value != nil || o.Secret.Name != "" || o.From.Expr != ""; {
		case in.instance.Module == nil && (given || o.Template == ""):
			e.node.Outputs[o.Name] = ofObjects
		case o.Template != "":
			e.node.Derived[o.Name] = graph.Derived{Sensitive: o.Sensitive, Template: o.Template}
		default:
			e.node.Outputs[o.Name] = graph.Output{Sensitive: o.Sensitive, Secret: claim.SecretKey{Name: in.outputsSecret(), Key: o.Key}}
		}
	}
	for _, name := range sortedKeys(e.node.Derived) {
		d := e.node.Derived[name]
		for _, r := range ref.Parse(d.Template).Refs() {
			root, quoted := r.Output()
			switch o, ok := e.node.Outputs[quoted]; {
			case root != selfRoot || !ok:
				x.blameCatalog(e, fmt.Errorf("output %q quotes %s; it can only quote $(self.<output>), of one that has no template", name, r))
			case o.Sensitive && !d.Sensitive:
				x.blameCatalog(e, fmt.Errorf("output %q quotes the sensitive %s; mark it sensitive too", name, r))
			}
		}
	}
}

// output returns one of an entry's outputs.
func (e *entry) output(name string) (graph.Output, bool) {
	if e.infra != nil && e.infra.sensitive != nil {
		return graph.Output{Sensitive: e.infra.sensitive(name)}, true
	}
	if d, ok := e.node.Derived[name]; ok {
		return graph.Output{Sensitive: d.Sensitive}, true
	}
	o, ok := e.node.Outputs[name]
	return o, ok
}

// outputNames returns the set of an entry's outputs.
func (e *entry) outputNames() map[string]bool {
	names := map[string]bool{}
	for name := range e.node.Outputs {
		names[name] = true
	}
	for name := range e.node.Derived {
		names[name] = true
	}
	return names
}
