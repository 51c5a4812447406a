package catalog

import (
	"encoding/json"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A type is read on loading, when no Namespace is known. What it computes from a Namespace's
// values must then be left open, for CUE to check when the type is evaluated for an entry.

// withTenant notes the values that a Namespace may set. Examples stand for those that it must, so that the types can be read.
func (e EnvironmentInput) withTenant(environment cue.Value) EnvironmentInput {
	var declared map[string]TenantValue
	var values map[string]json.RawMessage
	// A fault here is reported when the environment is read.
	if v := field(field(environment, "tenants"), "values"); !v.Exists() || decode(v, &declared) != nil || len(declared) == 0 || json.Unmarshal(e.Values, &values) != nil {
		return e
	}
	for name, v := range declared {
		if example, err := v.parse(v.example()); err == nil && values[name] == nil && !v.Optional {
			values[name] = ref.Marshal(example)
		}
	}
	e.Values, e.tenant = ref.Marshal(values), sortedKeys(declared)
	return e
}

// readTenant reports whether the inputs may hold a value that a Namespace of one of the environments sets.
func (from inputs) readTenant(envs ...EnvironmentInput) bool {
	return from["#env"] && slices.ContainsFunc(envs, func(e EnvironmentInput) bool {
		return slices.ContainsFunc(e.tenant, func(name string) bool { return from["."+name] })
	})
}

// openToTenants drops the constraints and defaults of the parameters that a Namespace has a say in.
func (t *Type) openToTenants(params cue.Value, conditions []*ast.Comprehension, envs []EnvironmentInput) {
	if !inputsOf(params, "#params", conditions).readTenant(envs...) {
		return
	}
	// A condition of the type's may narrow any of them.
	all := inputsOf(cue.Value{}, "#params", conditions).readTenant(envs...)
	for name, f := range t.Params.Fields {
		declared := params.LookupPath(cue.MakePath(cue.Str(name).Optional()))
		if !declared.Exists() {
			declared = params.LookupPath(cue.MakePath(cue.Str(name).Required()))
		}
		if all || inputsOf(declared, name, conditionsOf(params)).readTenant(envs...) {
			unconstrain(f)
		}
	}
}

func unconstrain(s *schema.Schema) {
	if s == nil {
		return
	}
	s.Widen(&schema.Schema{Required: s.Required})
	unconstrain(s.Elem)
	for _, f := range s.Fields {
		unconstrain(f)
	}
}
