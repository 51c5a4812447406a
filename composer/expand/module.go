package expand

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

func (x *expansion) expandInfra(e *entry) {
	in, inst := e.infra, e.infra.instance
	vars, secretVars := x.variables(e)
	x.fix(e, vars, secretVars)
	x.importInfra(e)
	if inst.Empty() {
		x.expandEmpty(e)
		return
	}
	if inst.Module == nil {
		x.expandObjects(e)
		return
	}
	e.node.Kind, e.node.Stateless = graph.Terraform, inst.Stateless
	st := x.stateOf(e)
	if x.checkSource(e); x.problems.Under(e.path) {
		return
	}
	e.node.Source = x.sourceOf(inst.Module)
	e.node.Fixed["state"] = graph.Fixed{Value: quote(st.Backend + "/" + cmp.Or(st.HCL, st.Key)), Why: "the entry would lose track of what it made"}
	e.node.Fixed["cluster"] = graph.Fixed{Value: quote(x.env.Cluster), Why: "it is part of every cloud name"}
	e.node.Fixed["module"] = graph.Fixed{Value: quote(inst.Module.Source + "/" + inst.Module.Path), Approvable: true, Planned: !inst.Module.Chosen, Why: "another module may replace everything"}
	e.node.Fixed["mode"] = graph.Fixed{Value: quote(in.Mode), Approvable: true, Why: "the state was only observed until now"}

	mi := catalog.ModuleInput{
		Input: x.input(e, in.name, "runner", "sources", "backends"), Module: inst.Module, Vars: []catalog.Variable{}, SecretVars: secretVars,
		Outputs: []string{}, OutputsSecret: in.outputsSecret(), Observe: e.node.State.Observed, State: st,
	}
	for _, name := range sortedKeys(vars) {
		mi.Vars = append(mi.Vars, catalog.Variable{Name: name, Value: vars[name]})
	}
	for _, o := range e.node.Outputs {
		mi.Outputs = append(mi.Outputs, o.Secret.Key)
	}
	slices.Sort(mi.Outputs)
	mi.Outputs = slices.Compact(mi.Outputs)
	x.run(e, catalog.InfraTemplate, mi)
	x.expandCompanions(e)
}

func quote(s string) string { return string(ref.String(s)) }

var identifier = regexp.MustCompile(`^[A-Za-z_][-\w]*$`)

// variables returns a module's variables: those that may stand in its spec,
// and those that must come from a Secret.
func (x *expansion) variables(e *entry) (vars map[string]any, secretVars map[string]string) {
	in, inst := e.infra, e.infra.instance
	vars, secretVars = map[string]any{}, map[string]string{}
	variableOf := map[string]string{}
	for name, f := range in.typ.Params.Fields {
		if f.Var == "" {
			continue
		}
		variableOf[name] = f.Var
		if v, ok := inst.Params[name]; ok {
			vars[f.Var] = f.AsVariables(v)
		}
	}
	maps.Copy(vars, inst.Vars)

	for name, text := range in.Inputs {
		at := e.path.Field("inputs", name)
		variable, ok := variableOf[name]
		if !ok && inst.Module != nil && inst.Module.Chosen && identifier.MatchString(name) {
			variable, ok = name, true
			x.refuseWiring(e, name, claim.Path{chosenVariables})
		}
		if _, given := inst.Vars[variable]; given {
			x.problems.AddKey(at, "is also given under %s; a variable is given or wired, never both", in.typ.Name)
		}
		parsed := ref.Parse(text)
		switch {
		case !ok:
			x.problems.AddKey(at, "%s has no parameter %q that can be wired%s", in.typ.Name, name, hint(name, variableOf))
		case slices.ContainsFunc(parsed.Refs(), x.lacks): // Only an entry with no module gets this far.
		case slices.ContainsFunc(parsed.Refs(), x.isSensitive):
			delete(vars, variable)
			secretVars[variable] = text
		case len(parsed.Refs()) == 0:
			if !wirable(in.typ, name) { // A constant parameter was given to the type.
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
func (x *expansion) stateOf(e *entry) catalog.State {
	const maxLabel = 63
	in := e.infra
	st := catalog.State{Backend: x.env.Backend, Key: in.name + "-" + strings.ToLower(in.typ.Name)}
	st.Key = st.Key[:min(len(st.Key), maxLabel)]
	if in.State != nil {
		st = catalog.State{Backend: cmp.Or(in.State.Backend, st.Backend), Key: in.State.Key}
	}
	backend, ok := x.env.Backends[st.Backend]
	if !ok {
		x.problems.Add(e.path.Field("state", "backend"), "environment %s offers no backend %q%s", x.env.Name, st.Backend, hint(st.Backend, x.env.Backends))
	}
	e.node.State = graph.State{Adopted: in.State != nil, Observed: in.Mode == "Observe"}
	if st.HCL = strings.ReplaceAll(backend.HCL, "{state}", x.claim.Namespace+"/"+st.Key); st.HCL == "" {
		e.node.State.Secret = "tfstate-default-" + st.Key
	}
	if e.node.State.Observed && e.node.Protection.Delete {
		x.problems.Add(e.path.Field("deletionPolicy"), "cannot be Delete with mode: Observe, which never destroys")
	}
	if other := x.states[st]; other != nil {
		x.problems.AddKey(e.path.Field("state"), "is also the state of %s; each would destroy what the other made", other.node.ID)
	}
	x.states[st] = e
	return st
}

// pinBytes is about what a pinned source and its Usage add to a response.
const pinBytes = 2 << 10

// sourceOf returns where a module comes from. Crossplane can copy a source only
// within the claim's namespace, and only with the rights that the catalog's kinds give it.
func (x *expansion) sourceOf(m *catalog.Module) graph.Source {
	source, from := graph.Source{Key: m.Source, Path: m.Path}, x.env.Sources[m.Source]
	kind := catalog.Kind{APIVersion: graph.SourceAPIVersion, Kind: from.Kind}
	if (from.Kind == graph.OCIRepository || from.Kind == graph.GitRepository) && cmp.Or(from.Namespace, x.claim.Namespace) == x.claim.Namespace &&
		slices.Contains(x.catalog.Template(catalog.InfraTemplate).KindsIn(x.env), kind) {
		source.Ref, source.Digest = claim.ObjectRef{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: from.Name}, from.Digest
		x.size += pinBytes
	}
	return source
}

func (x *expansion) checkSource(e *entry) {
	m := e.infra.instance.Module
	source, ok := x.env.Sources[m.Source]
	if !m.Chosen && !ok {
		x.blameCatalog(e, fmt.Errorf("environment %s has no source %q", x.env.Name, m.Source))
	}
	if m.Chosen && !source.Open {
		open := maps.Clone(x.env.Sources)
		maps.DeleteFunc(open, func(_ string, s catalog.Source) bool { return !s.Open })
		x.problems.Add(e.path.Field(e.infra.typ.Name, "source"), "environment %s opens no source %q to claims%s", x.env.Name, m.Source, hint(m.Source, open))
	}
}
