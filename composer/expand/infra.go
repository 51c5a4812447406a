package expand

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
)

const (
	manual = "Manual"
	retain = "Retain"

	// tofu-controller derives a finalizer from the name, which leaves this much.
	maxTerraformName = 46
	// S3 and RDS take 63 characters; this leaves room for a module's suffixes.
	maxCloudName = 48
)

// infraEntry holds the fields beside an infra type, and what is derived from them.
type infraEntry struct {
	Inputs         map[string]string
	Mode           string
	Approval       string
	DeletionPolicy string
	State          *struct{ Backend, Key string }
	MovedFrom      string
	Import         string
	ShareWith      []string
	Ref            *struct{ Claim, Key, Type string }
	Timeout        string
	Suspend        bool

	typ      *catalog.Type
	input    catalog.TypeInput
	instance *catalog.Instance
	name     string
	// wired lists the parameters that come from outputs.
	wired []string
	// companionOutputs holds the outputs that are not the module's, where a type has both.
	companionOutputs map[string]graph.Output
	// outputsKnown says that a reference to any other output is an error.
	outputsKnown bool
	// sensitive guesses which outputs are, for a ref of unknown type.
	sensitive func(output string) bool
}

// prepareInfra evaluates each entry's type, so that its outputs are known.
func (x *expansion) prepareInfra() {
	byStableID := map[string]*entry{}
	for _, e := range x.entries {
		if e.section != infraField {
			continue
		}
		e.infra = &infraEntry{}
		if e.data["ref"] != nil {
			x.prepareRef(e)
			continue
		}
		x.prepareType(e)
		if other := byStableID[e.node.StableID]; other != nil {
			moved := map[bool]*entry{true: e, false: other}[e.infra.MovedFrom != ""]
			x.problems.Add(moved.path.Field("movedFrom"), "%s and %s would share one state; each key can be moved once, and not reused", other.node.ID, e.node.ID)
		}
		byStableID[e.node.StableID] = e
	}
}

func (x *expansion) prepareType(e *entry) {
	in := e.infra
	for _, name := range sortedKeys(e.data) {
		in.typ = cmp.Or(in.typ, x.types[name])
	}
	if in.typ == nil {
		e.schema.Missing(e.data, e.path, &x.problems)
		if e.broken = true; e.data == nil && !x.problems.Under(e.path) {
			e.schema.Missing(map[string]any{}, e.path, &x.problems)
		}
		return
	}
	t, at := in.typ, e.path.Field(in.typ.Name)
	if !slices.Contains(t.Environments, x.env.Name) {
		x.problems.AddKey(at, "environment %s does not offer this type", x.env.Name)
	}
	given := object(e.data, t.Name)
	e.data = maps.Clone(e.data)
	maps.DeleteFunc(e.data, func(name string, _ any) bool { return x.types[name] != nil })
	e.schema = x.catalog.Template(catalog.InfraTemplate).Spec
	x.complete(e, x.floored(object(x.env.Defaults, catalog.InfraScope)))
	convert(e.data, in)
	x.checkFloor(e.path, in.Approval, in.DeletionPolicy)
	if in.MovedFrom != "" {
		e.node.StableID = infraField + "." + in.MovedFrom
	}

	given, in.wired = x.takeInputs(e, given)
	params := t.Params.Merge(given, x.resolved(t.Params, object(x.env.Defaults, catalog.TypesScope, t.Name), at))
	supplied := maps.Clone(params)
	for name := range in.Inputs {
		if wirable(t, name) && supplied[name] == nil {
			supplied[name] = true
		}
	}
	t.Params.Missing(supplied, at, &x.problems)
	for _, name := range in.wired {
		delete(params, name)
	}

	e.node.Outputs, in.outputsKnown = declared(t.Outputs), len(t.Outputs) > 0
	if e.broken = x.problems.Under(e.path); e.broken {
		return
	}
	if x.instantiateFor(e, params, at); !e.broken {
		if in.instance.Restricted && x.env.Types == nil {
			x.problems.AddKey(at, "environment %s does not offer this type to this entry", x.env.Name)
		}
		x.enforceOnInfra(e)
	}
	x.blameInputs(e)
}

var hyphens = regexp.MustCompile(`-+`)

// instantiateFor names the entry and evaluates its type. Names come from the
// entry's stable id and never from a UID, so a move or a restore finds them again.
func (x *expansion) instantiateFor(e *entry, params map[string]any, at claim.Path) {
	in, stableID := e.infra, e.node.StableID
	key := strings.TrimPrefix(stableID, infraField+".")
	in.name = digest.Name(x.claim.Name+"-"+key, digest.Of(8, x.claim.Name, stableID), maxTerraformName)
	stem := hyphens.ReplaceAllString(x.claim.Namespace+"-"+x.claim.Name+"-"+key, "-")
	if stem[0] < 'a' {
		stem = "ns" + stem // RDS wants a letter first.
	}
	in.input = catalog.TypeInput{
		Params: params, Wired: in.wired,
		Node: catalog.TypeNode{
			Claim: x.claim.Name, Namespace: x.claim.Namespace, Key: key, Name: in.name, DeletionPolicy: in.DeletionPolicy, ImportID: in.Import,
			CloudName: digest.Name(stem, digest.Of(8, x.env.Cluster, x.claim.Namespace, x.claim.Name, stableID), maxCloudName),
			Labels:    x.env.Labels,
		},
		Env:    x.env.Input("values"),
		Labels: x.labels(e),
	}
	inst, err := x.catalog.Instantiate(in.typ, in.input)
	var param catalog.ParamError
	switch {
	case errors.As(err, &param):
		x.problems.Add(at.Field(param.Path...), "%s", param.Why)
	case err != nil:
		x.blameCatalog(e, err)
	default:
		x.report(at, inst.Problems)
	}
	if e.broken = err != nil || len(inst.Problems) > 0; e.broken {
		return
	}
	in.instance, in.outputsKnown = inst, true
	x.placeOutputs(e)
	e.node.Timeout, _ = time.ParseDuration(in.Timeout)
	e.node.Protection = &graph.Protection{
		Type: in.typ.Name, Delete: in.DeletionPolicy != retain, Manual: in.Approval == manual, Suspend: in.Suspend, ShareWith: in.ShareWith,
	}
}

func (in *infraEntry) outputsSecret() string { return in.name + "-outputs" }

// declared returns outputs whose values are found at run time, by another's word.
func declared(outputs []catalog.Output) map[string]graph.Output {
	out := map[string]graph.Output{}
	for _, o := range outputs {
		out[o.Name] = graph.Output{Sensitive: o.Sensitive}
	}
	return out
}
