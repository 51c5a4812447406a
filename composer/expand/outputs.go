package expand

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// selfRoot is the root of a type's references to its own entry's outputs.
const selfRoot = "self"

// placeOutputs says where each output of an entry is found.
func (x *expansion) placeOutputs(e *entry) {
	in := e.infra
	e.node.Outputs, e.node.Derived = map[string]graph.Output{}, map[string]graph.Derived{}
	in.companionOutputs = map[string]graph.Output{}
	for _, o := range in.instance.Outputs {
		switch {
		case in.instance.Empty() && !o.Given() && o.Template == "": // It has no value here.
		case in.instance.Module == nil && (o.Given() || o.Template == ""):
			e.node.Outputs[o.Name] = ofObjects(o, in.instance.Objects)
		case in.instance.Companions != nil && o.Given():
			in.companionOutputs[o.Name] = ofObjects(o, in.instance.Companions)
		case o.Template != "":
			e.node.Derived[o.Name] = graph.Derived{Sensitive: o.Sensitive, Template: o.Template}
		default:
			e.node.Outputs[o.Name] = graph.Output{Sensitive: o.Sensitive, Secret: claim.SecretKey{Name: in.outputsSecret(), Key: o.Key}}
		}
	}
	x.checkTemplates(e)
}

// ofObjects returns an output that no module gives. A constant that is $(object.<key>) offers that Secret or ConfigMap.
func ofObjects(o catalog.Output, out *catalog.Result) graph.Output {
	if own := sibling(out, ref.AsText(o.Value)); own.Ref.Kind == "Secret" || own.Ref.Kind == "ConfigMap" {
		return graph.Output{Sensitive: o.Sensitive, Own: graph.Own{Key: own.Key, Kind: own.Ref.Kind}}
	}
	return graph.Output{Sensitive: o.Sensitive, Secret: o.Secret, ConfigMap: o.ConfigMap, Value: o.Value, Object: o.From.Object, Expr: o.From.Expr}
}

// checkTemplates checks the outputs that are made of others. One that quotes an output with no value has none either.
func (x *expansion) checkTemplates(e *entry) {
	for _, name := range sortedKeys(e.node.Derived) {
		d := e.node.Derived[name]
		for _, r := range ref.Parse(d.Template).Refs() {
			root, quoted := r.Output()
			switch o, ok := e.source(quoted); {
			case root == selfRoot && x.lacks(ref.Ref{Path: []string{e.node.ID, quoted}}):
				delete(e.node.Derived, name)
			case root != selfRoot || !ok:
				x.blameCatalog(e, fmt.Errorf("output %q quotes %s; it can only quote $(self.<output>), of one that has no template", name, r))
			case o.Sensitive && !d.Sensitive:
				x.blameCatalog(e, fmt.Errorf("output %q quotes the sensitive %s; mark it sensitive too", name, r))
			}
		}
	}
}

// checkOutputs checks the outputs of a node that has no module, against its objects.
func (x *expansion) checkOutputs(e *entry, out *catalog.Result) {
	n := e.node
	for _, name := range sortedKeys(n.Outputs) {
		o, err := withGenerated(out, n.Outputs[name])
		if n.Outputs[name] = o; err != nil {
			x.blameCatalog(e, fmt.Errorf("output %q: %w", name, err))
		} else if err := x.checkOutput(o, out); err != nil {
			x.blameCatalog(e, fmt.Errorf("output %q %w", name, err))
		}
	}
}

func (x *expansion) checkOutput(o graph.Output, out *catalog.Result) error {
	switch {
	case o.Secret.Name != "" || o.Text != "" || o.Own.Key != "":
	case o.Sensitive && (o.Expr != "" || o.ConfigMap.Name != ""):
		return errors.New("is sensitive, so it must come from a Secret")
	case x.reserves("ConfigMap", o.ConfigMap.Name):
		return fmt.Errorf("reads ConfigMap %s, which is the platform's own", o.ConfigMap.Name)
	case strings.Contains(o.ConfigMap.Name, "$(") && sibling(out, o.ConfigMap.Name).Ref.Kind != "ConfigMap":
		return fmt.Errorf("reads %s, which names none of its ConfigMaps", o.ConfigMap.Name)
	case o.Value != nil || o.ConfigMap.Name != "":
	case !slices.ContainsFunc(out.Objects, func(obj graph.Object) bool { return obj.Key == o.Object }):
		return errors.New("needs a value, a secret, a configMap, or a from that names one of its objects")
	default:
		if err := health.Compiles(o.Expr); err != nil {
			return fmt.Errorf("has a bad expression: %w", err)
		}
	}
	return nil
}

// sibling returns the object that text names as $(object.<key>), or the zero value.
func sibling(out *catalog.Result, text string) graph.Object {
	for _, o := range out.Objects {
		if text == (ref.Ref{Path: []string{ref.ObjectRoot, o.Key}}).String() {
			return o
		}
	}
	return graph.Object{}
}

// output returns one of an entry's outputs.
func (e *entry) output(name string) (graph.Output, bool) {
	if e.infra != nil && e.infra.sensitive != nil {
		return graph.Output{Sensitive: e.infra.sensitive(name)}, true
	}
	if d, ok := e.node.Derived[name]; ok {
		return graph.Output{Sensitive: d.Sensitive}, true
	}
	return e.source(name)
}

// source returns an output that is not made of others: one of the entry's node, or of its companions.
func (e *entry) source(name string) (graph.Output, bool) {
	o, ok := e.node.Outputs[name]
	if !ok && e.infra != nil {
		o, ok = e.infra.companionOutputs[name]
	}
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
	for name := range e.infra.companionOutputs {
		names[name] = true
	}
	return names
}
