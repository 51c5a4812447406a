package catalog

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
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
	ShareWith      []string
	Ref            *struct{ Claim, Key, Type string }
	Timeout        string
	Suspend        bool

	typ      *infraType
	instance *instance
	name     string
	// wired lists the parameters that come from outputs.
	wired []string
	// outputsKnown says that a reference to any other output is an error.
	outputsKnown bool
	// sensitive guesses which outputs are, for a ref of unknown type.
	sensitive func(output string) bool
}

// output returns one of an entry's outputs.
func (e *entry) output(name string) (graph.Output, bool) {
	if e.infra != nil && e.infra.sensitive != nil {
		return graph.Output{Sensitive: e.infra.sensitive(name)}, true
	}
	o, ok := e.node.Outputs[name]
	return o, ok
}

// prepareInfra evaluates each entry's type, so that its outputs are known.
func (x *expansion) prepareInfra() {
	origins := map[string]*entry{}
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
		if other := origins[e.node.Origin]; other != nil {
			moved := map[bool]*entry{true: e, false: other}[e.infra.MovedFrom != ""]
			x.problems.Add(moved.path.Field("movedFrom"), "%s and %s would share one state; each key can be moved once, and not reused", other.node.ID, e.node.ID)
		}
		origins[e.node.Origin] = e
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
	t, at := in.typ, e.path.Field(in.typ.name)
	if !x.env.offers(t) {
		x.problems.AddKey(at, "environment %s does not offer this type", x.env.name)
	}
	given := object(e.data, t.name)
	e.data = maps.Clone(e.data)
	maps.DeleteFunc(e.data, func(name string, _ any) bool { return x.types[name] != nil })
	e.schema = x.templates[infraTemplate].spec
	x.complete(e, x.floored(x.env.Defaults.Infra))
	convert(e.data, in)
	x.checkFloor(e.path, in.Approval, in.DeletionPolicy)
	if in.MovedFrom != "" {
		e.node.Origin = infraField + "." + in.MovedFrom
	}

	given, in.wired = x.takeInputs(e, given)
	params := t.params.Merge(given, x.resolved(t.params, x.env.Defaults.Types[t.name], at))
	supplied := maps.Clone(params)
	for name := range in.Inputs {
		if t.wirable(name) && supplied[name] == nil {
			supplied[name] = true
		}
	}
	t.params.Missing(supplied, at, &x.problems)
	for _, name := range in.wired {
		delete(params, name)
	}

	e.node.Outputs, in.outputsKnown = declared(t.outputs), len(t.outputs) > 0
	if e.broken = x.problems.Under(e.path); e.broken {
		return
	}
	if x.instantiateFor(e, params, at); !e.broken {
		x.enforce(infraField, e.data, nil, e.path)
		x.enforce("types."+t.name, in.instance.params, nil, at)
	}
	x.blameInputs(e)
}

// floored returns defaults that start at the environment's floor.
func (x *expansion) floored(defaults map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, defaults)
	if x.env.Floor.Approval == manual {
		out["approval"] = manual
	}
	return out
}

func (x *expansion) checkFloor(at claim.Path, approval, deletionPolicy string) {
	if x.env.Floor.Approval == manual && approval == "Auto" {
		x.problems.Add(at.Field("approval"), "must be Manual in environment %s", x.env.name)
	}
	if x.env.Floor.DeletionPolicy == retain && deletionPolicy == "Delete" {
		x.problems.Add(at.Field("deletionPolicy"), "must be Retain in environment %s", x.env.name)
	}
}

var hyphens = regexp.MustCompile(`-+`)

// instantiateFor names the entry and evaluates its type. Names come from the
// entry's origin and never from a UID, so a move or a restore finds them again.
func (x *expansion) instantiateFor(e *entry, params map[string]any, at claim.Path) {
	in, origin := e.infra, e.node.Origin
	key := strings.TrimPrefix(origin, infraField+".")
	in.name = digest.Name(x.claim.Name+"-"+key, digest.Of(8, x.claim.Name, origin), maxTerraformName)
	stem := hyphens.ReplaceAllString(x.claim.Namespace+"-"+x.claim.Name+"-"+key, "-")
	if stem[0] < 'a' {
		stem = "ns" + stem // RDS wants a letter first.
	}
	inst, err := x.instantiate(in.typ, typeInput{
		Params: params, Wired: in.wired,
		Node: map[string]string{
			"claim": x.claim.Name, "namespace": x.claim.Namespace, "key": key, "name": in.name, "deletionPolicy": in.DeletionPolicy,
			"cloudName": digest.Name(stem, digest.Of(8, x.env.Cluster, x.claim.Namespace, x.claim.Name, origin), maxCloudName),
		},
		Env:    map[string]ref.Value{"name": ref.String(x.env.name), "values": x.env.settings["values"]},
		Labels: x.labels(e),
	})
	var param paramError
	switch {
	case errors.As(err, &param):
		x.problems.Add(at.Field(param.path...), "%s", param.why)
	case err != nil:
		x.blameCatalog(e, err)
	default:
		x.report(at, inst.problems)
	}
	if e.broken = err != nil || len(inst.problems) > 0; e.broken {
		return
	}
	in.instance, in.outputsKnown = inst, true
	e.node.Outputs = map[string]graph.Output{}
	for name, o := range inst.outputs {
		if inst.module != nil {
			e.node.Outputs[name] = graph.Output{Sensitive: o.Sensitive, Secret: claim.SecretKey{Name: in.outputsSecret(), Key: cmp.Or(o.Name, name)}}
			continue
		}
		e.node.Outputs[name] = graph.Output{Sensitive: o.Sensitive, Secret: o.Secret, Value: o.Value, Object: o.From.Object, Expr: o.From.Expr}
	}
	e.node.Timeout, _ = time.ParseDuration(in.Timeout)
	e.node.Data = &graph.Data{
		Type: in.typ.name, Delete: in.DeletionPolicy != retain, Manual: in.Approval == manual, Suspend: in.Suspend, ShareWith: in.ShareWith,
	}
}

func (in *infraEntry) outputsSecret() string { return in.name + "-outputs" }

// declared returns outputs whose values are found at run time, by another's word.
func declared(outputs map[string]typeOutput) map[string]graph.Output {
	out := map[string]graph.Output{}
	for name, o := range outputs {
		out[name] = graph.Output{Sensitive: o.Sensitive}
	}
	return out
}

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
	if in.Ref.Claim == x.claim.Name {
		x.problems.Add(at.Field("claim"), "is this claim; refer to infra.%s directly", in.Ref.Key)
	}
	e.node.Borrowed = &graph.Borrowed{Claim: in.Ref.Claim, Node: infraField + "." + in.Ref.Key, Type: in.Ref.Type}
	if in.typ = x.types[in.Ref.Type]; in.typ == nil && in.Ref.Type != "" {
		x.problems.Add(at.Field("type"), "there is no type %q%s", in.Ref.Type, hint(in.Ref.Type, x.types))
	}
	if in.typ != nil && len(in.typ.outputs) > 0 {
		e.node.Outputs, in.outputsKnown = declared(in.typ.outputs), true
		return
	}
	// A wrong guess costs no secret: the composer checks again when it binds.
	in.sensitive = func(output string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(x.types)), func(t *infraType) bool { return t.outputs[output].Sensitive })
	}
}
