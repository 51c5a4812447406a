package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// moduleInput is the input of the infra template.
type moduleInput struct {
	input
	Module        *moduleRef        `json:"module"`
	Vars          []variable        `json:"vars"`
	SecretVars    map[string]string `json:"secretVars"`
	Outputs       []string          `json:"outputs"`
	OutputsSecret string            `json:"outputsSecret"`
	Observe       bool              `json:"observe"`
	State         state             `json:"state"`
}

type variable struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

type state struct {
	Backend string `json:"backend"`
	Key     string `json:"key"`
	HCL     string `json:"hcl,omitempty"`
}

func (x *expansion) expandInfra(e *entry) {
	in, inst := e.infra, e.infra.instance
	vars, secretVars := x.variables(e)
	x.fix(e, vars, secretVars)
	if inst.module == nil {
		x.expandObjects(e)
		return
	}
	st := x.stateOf(e)
	if x.checkSource(e); x.problems.Under(e.path) {
		return
	}
	e.node.Fixed["state"] = graph.Fixed{Value: quote(st.Backend + "/" + cmp.Or(st.HCL, st.Key)), Why: "the entry would lose track of what it made"}
	e.node.Fixed["cluster"] = graph.Fixed{Value: quote(x.env.Cluster), Why: "it is part of every cloud name"}
	e.node.Fixed["module"] = graph.Fixed{Value: quote(inst.module.Source + "/" + inst.module.Path), Approvable: true, Why: "another module may replace everything"}
	e.node.Fixed["mode"] = graph.Fixed{Value: quote(in.Mode), Approvable: true, Why: "the state was only observed until now"}

	mi := moduleInput{
		input: x.input(e, in.name, "runner", "sources", "backends"), Module: inst.module, Vars: []variable{}, SecretVars: secretVars,
		Outputs: []string{}, OutputsSecret: in.outputsSecret(), Observe: e.node.Data.State.Observed, State: st,
	}
	for _, name := range sortedKeys(vars) {
		mi.Vars = append(mi.Vars, variable{name, vars[name]})
	}
	for _, o := range e.node.Outputs {
		mi.Outputs = append(mi.Outputs, o.Secret.Key)
	}
	slices.Sort(mi.Outputs)
	mi.Outputs = slices.Compact(mi.Outputs)
	x.run(e, infraTemplate, mi)
}

func quote(s string) string { return string(ref.String(s)) }

var identifier = regexp.MustCompile(`^[A-Za-z_][-\w]*$`)

// variables returns a module's variables: those that may stand in its spec,
// and those that must come from a Secret.
func (x *expansion) variables(e *entry) (vars map[string]any, secretVars map[string]string) {
	in, inst := e.infra, e.infra.instance
	vars, secretVars = map[string]any{}, map[string]string{}
	wirable := map[string]string{}
	for name, f := range in.typ.params.Fields {
		if f.Var == "" {
			continue
		}
		wirable[name] = f.Var
		if v, ok := inst.params[name]; ok {
			vars[f.Var] = f.AsVariables(v)
		}
	}
	maps.Copy(vars, inst.vars)

	for name, text := range in.Inputs {
		at := e.path.Field("inputs", name)
		variable, ok := wirable[name]
		if !ok && inst.module != nil && inst.module.Chosen && identifier.MatchString(name) {
			variable, ok = name, true
			x.refuseWiring(e, name, claim.Path{chosenVariables})
		}
		if _, given := inst.vars[variable]; given {
			x.problems.AddKey(at, "is also given under %s; a variable is given or wired, never both", in.typ.name)
		}
		parsed := ref.Parse(text)
		switch {
		case !ok:
			x.problems.AddKey(at, "%s has no parameter %q that can be wired%s", in.typ.name, name, hint(name, wirable))
		case slices.ContainsFunc(parsed.Refs(), x.isSensitive):
			delete(vars, variable)
			secretVars[variable] = text
		case len(parsed.Refs()) == 0:
			if !in.typ.wirable(name) { // A constant parameter was given to the type.
				vars[variable] = x.constantInput(e, name)
			}
		case parsed.Alone() != nil && len(parsed.Alone().Filters) == 0:
			vars[variable] = ref.Ref{Path: parsed.Alone().Path, Filters: []string{ref.Typed}}.String()
		default:
			vars[variable] = text
		}
	}
	return vars, secretVars
}

func (x *expansion) isSensitive(r ref.Ref) bool {
	id, name := r.Output()
	if from := x.byID[id]; from != nil {
		o, _ := from.output(name)
		return o.Sensitive
	}
	return false
}

// stateOf returns where the entry's state lives. The key of a new state holds
// the type, so that a retained state is never handed to another type's module.
func (x *expansion) stateOf(e *entry) state {
	const maxLabel = 63
	in := e.infra
	st := state{Backend: x.env.Backend, Key: in.name + "-" + strings.ToLower(in.typ.name)}
	st.Key = st.Key[:min(len(st.Key), maxLabel)]
	if in.State != nil {
		st = state{Backend: cmp.Or(in.State.Backend, st.Backend), Key: in.State.Key}
	}
	backend, ok := x.env.Backends[st.Backend]
	if !ok {
		x.problems.Add(e.path.Field("state", "backend"), "environment %s offers no backend %q%s", x.env.name, st.Backend, hint(st.Backend, x.env.Backends))
	}
	e.node.Data.State = &graph.State{Adopted: in.State != nil, Observed: in.Mode == "Observe"}
	if st.HCL = strings.ReplaceAll(backend.HCL, "{state}", x.claim.Namespace+"/"+st.Key); st.HCL == "" {
		e.node.Data.State.Secret = "tfstate-default-" + st.Key
	}
	if e.node.Data.State.Observed && e.node.Data.Delete {
		x.problems.Add(e.path.Field("deletionPolicy"), "cannot be Delete with mode: Observe, which never destroys")
	}
	if other := x.states[st]; other != nil {
		x.problems.AddKey(e.path.Field("state"), "is also the state of %s; each would destroy what the other made", other.node.ID)
	}
	x.states[st] = e
	return st
}

func (x *expansion) checkSource(e *entry) {
	m := e.infra.instance.module
	source, ok := x.env.Sources[m.Source]
	if !m.Chosen && !ok {
		x.blameCatalog(e, fmt.Errorf("environment %s has no source %q", x.env.name, m.Source))
	}
	if m.Chosen && !source.Open {
		open := maps.Clone(x.env.Sources)
		maps.DeleteFunc(open, func(_ string, s struct{ Open bool }) bool { return !s.Open })
		x.problems.Add(e.path.Field(e.infra.typ.name, "source"), "environment %s opens no source %q to claims%s", x.env.name, m.Source, hint(m.Source, open))
	}
}

// expandObjects finishes an entry whose type is made of objects. It has no
// variables, so its inputs only order it.
func (x *expansion) expandObjects(e *entry) {
	in, out := e.infra, e.infra.instance.objects
	if in.State != nil {
		x.problems.AddKey(e.path.Field("state"), "needs a Terraform module, and in environment %s %s is not one", x.env.name, in.typ.name)
	}
	if in.Mode == "Observe" {
		x.problems.Add(e.path.Field("mode"), "needs a Terraform module, and in environment %s %s is not one", x.env.name, in.typ.name)
	}
	for _, name := range sortedKeys(e.node.Outputs) {
		o := e.node.Outputs[name]
		switch {
		case o.Secret.Name != "":
		case o.Sensitive && o.Expr != "":
			x.blameCatalog(e, fmt.Errorf("output %q is sensitive, so it must come from a Secret", name))
		case o.Value != nil:
		case !slices.ContainsFunc(out.objects, func(obj graph.Object) bool { return obj.Key == o.Object }):
			x.blameCatalog(e, fmt.Errorf("output %q needs a value, a secret, or a from that names one of its objects", name))
		default:
			if err := health.Compiles(o.Expr); err != nil {
				x.blameCatalog(e, fmt.Errorf("output %q: %w", name, err))
			}
		}
	}
	if !slices.ContainsFunc(out.objects, func(o graph.Object) bool { return o.Role == graph.Main }) {
		x.blameCatalog(e, errors.New(`one of its objects needs role: "Main"`))
	}
	x.adopt(e, out, in.typ.kinds)
}
