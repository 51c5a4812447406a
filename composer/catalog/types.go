package catalog

import (
	"cmp"
	"regexp"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/schema"
)

var (
	typeName = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*$`)
	// reservedTypeNames are kept for fields that may one day stand beside a type.
	reservedTypeNames = []string{"type", "class", "drift", "labels", "annotations", "outputs", "options"}
)

// A Type is an infrastructure type: a std.#Type.
type Type struct {
	Name, Description string
	Params            *schema.Schema
	// Outputs are those that it has whatever its parameters are, by name.
	Outputs []Output
	// Access lists the levels that a workload may ask of one entry or another.
	Access []string
	// Rules holds the CUE text by which it may refuse an entry, besides that in Params.
	Rules []string
	// Kinds lists what its objects may be.
	Kinds []Kind
	// Environments lists those that offer it.
	Environments []string

	path  cue.Path
	stock bool
	// restricted says so for each environment.
	restricted     map[string]bool
	accessIsOwners bool
}

// Scope names the type's parameters to a policy.
func (t *Type) Scope() string { return TypesScope + "." + t.Name }

func newType(name string, v cue.Value, envs []EnvironmentInput) (*Type, error) {
	t := &Type{Name: name, Description: typeDocOf(v), path: pathOf(v)}
	conditions := conditionsOf(v)
	if err := t.readParams(v, conditions, envs); err != nil {
		return nil, err
	}
	outputs := map[string]Output{}
	err := eachField(field(v, "outputs"), func(name string, v cue.Value) error {
		o := Output{Description: docOf(v)}
		o.Sensitive, _ = field(v, "sensitive").Bool()
		o.Key, _ = field(v, "name").String()
		outputs[name] = o
		return nil
	})
	t.Outputs = listed(outputs)
	if name, why := plainAlias(t.Outputs); why != "" {
		return nil, faultAt(field(field(v, "outputs"), name), "%s", why)
	}
	t.readAccess(v, conditions)
	return t, cmp.Or(err, readTypeDeprecation(t.Params, v), t.readRules(v, conditions), t.checkParameterNames(v), t.readOffer(v, conditions, envs), t.readAllKinds(v, conditions, envs))
}

// readRules keeps the text of the type's problems, and of what it says about its
// parameters under a condition of its own.
func (t *Type) readRules(v cue.Value, conditions []*ast.Comprehension) error {
	for _, text := range textsOf(field(v, "problems")) {
		t.Rules = append(t.Rules, printed(text))
	}
	if err := t.readRanges(field(v, "ranges")); err != nil {
		return err
	}
	for _, c := range conditions {
		for _, f := range fieldsIn(c.Value) {
			switch labelOf(f) {
			case "#params":
				if err := refuseConditional(v, f.Value, t.Params); err != nil {
					return err
				}
				t.Rules = append(t.Rules, printed(c))
			case "problems":
				t.Rules = append(t.Rules, printed(c))
			}
		}
	}
	return nil
}
