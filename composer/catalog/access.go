package catalog

import (
	"encoding/json"
	"errors"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// Access holds the statements of each level that a workload may ask for.
type Access map[string][]Statement

// A Statement allows or denies actions, or a role, on resources.
type Statement struct {
	Actions   []string `json:"actions,omitzero"`
	Role      string   `json:"role,omitempty"`
	Resources []string `json:"resources"`
	// Effect is empty unless the type gives one, which means Allow.
	Effect string `json:"effect,omitempty"`
	// Condition holds values by operator and key.
	Condition map[string]map[string]Values `json:"condition,omitempty"`
	// Env holds variables for the workload's containers.
	Env map[string]string `json:"env,omitempty"`
}

// Values is a list of text, which may be written as its one item.
type Values []string

// UnmarshalJSON implements json.Unmarshaler.
func (vs *Values) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(vs))
}

// ErrOwnersAccess says that only the claim that owns an entry can tell what its access allows.
var ErrOwnersAccess = errors.New("is computed from the entry's parameters or names, which only its owner knows; the type must take those from $(self.<output>)")

// ownersOnly lists what a claim does not know of another's entry, which may have been moved from another key.
var ownersOnly = []string{"key", "name", "cloudName", "deletionPolicy"}

// SharedAccess evaluates a type's access for an entry of another claim.
func (c *Catalog) SharedAccess(t *Type, owner, namespace string, env EnvironmentInput) (access Access, err error) {
	if t.accessIsOwners {
		return nil, ErrOwnersAccess
	}
	err = c.cue.use(t.path, func(v cue.Value) (int, error) {
		v = field(v.FillPath(cue.Path{}, ast.NewStruct(
			ast.NewIdent("#params"), withWired(map[string]any{}, t.Params.FieldNames()),
			ast.NewIdent("#node"), withWired(map[string]any{"claim": owner, "namespace": namespace}, ownersOnly),
			ast.NewIdent("#env"), literal(env),
		)), "access")
		if blameWired(v.Validate(cue.Concrete(true))) != nil {
			return len(env.Values), ErrOwnersAccess
		}
		err := decode(v, &access)
		return len(env.Values) + len(ref.Marshal(access)), err
	})
	return access, err
}

// readAccess lists the levels that an entry may have. What they allow is known only for an entry.
func (t *Type) readAccess(v cue.Value, conditions []*ast.Comprehension) {
	texts := textsOf(field(v, "access"))
	for _, c := range conditions {
		for _, f := range fieldsNamed(c.Value, "access") {
			texts = append(texts, f.Value)
		}
	}
	levels := fieldsOf(field(v, "access"))
	for _, f := range declaredIn(texts...) {
		if labelOf(f) != "" && !isHelper(f) {
			levels[labelOf(f)] = cue.Value{}
		}
	}
	t.Access = sortedKeys(levels)
	from := inputsOf(field(v, "access"), "access", conditions)
	t.accessIsOwners = from["#params"] || slices.ContainsFunc(ownersOnly, func(name string) bool { return from["#node."+name] })
}
