package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// An Instance is a type evaluated for one entry. It is shared, and never changed.
type Instance struct {
	// Params has the type's defaults filled, and lacks the wired ones.
	Params   map[string]any
	Outputs  []Output
	Replaces map[string]string
	// Stateless lists the module's resources that hold no data.
	Stateless []string
	// Ranges holds the parameters that are address ranges.
	Ranges map[string]Range
	// Problems holds reasons to refuse the entry. If there are any, only Params is set.
	Problems map[string]string
	// Restricted says that only an environment that names the type offers this entry.
	Restricted bool
	Access     Access
	Vars       map[string]any
	Module     *Module
	// Objects is set in place of Module.
	Objects *Result
	// Accounts is set for a std.#Identity, by the keys of its roles.
	Accounts map[string]Account
	// Companions holds the objects beside Module, if there are any.
	Companions         *Result
	CompanionsHoldData bool
}

// Empty reports whether the entry makes nothing.
func (inst *Instance) Empty() bool { return inst.Module == nil && len(inst.Objects.Objects) == 0 }

// Instantiate evaluates a type. A fault of the parameters is a [ParamError].
func (c *Catalog) Instantiate(t *Type, in TypeInput) (*Instance, error) {
	text := ref.Marshal(in)
	if t.stock && !mimicsBlank(text) {
		if inst := c.fillType(t, in); inst != nil {
			return inst, nil
		}
	}
	key := digest.Of(32, t.path.String(), string(text))
	if inst, ok := c.instances.Get(key); ok {
		return inst, nil
	}
	inst, err := c.instantiate(t, in, len(text))
	if err == nil {
		c.instances.Add(key, inst)
	}
	return inst, err
}

// instantiate evaluates a type for an input of so many bytes.
func (c *Catalog) instantiate(t *Type, in TypeInput, size int) (*Instance, error) {
	inst := &Instance{Params: map[string]any{}}
	err := c.cue.use(t.path, func(v cue.Value) (int, error) {
		err := inst.fill(v, t.Params, in)
		if err == nil && len(inst.Problems) == 0 {
			err = inst.keepsReferences(v, t.Params, in)
		}
		return size/8 + inst.Objects.size() + inst.Companions.size(), err
	})
	if err != nil {
		return nil, err
	}
	return inst, nil
}

func (inst *Instance) fill(v cue.Value, s *schema.Schema, in TypeInput) error {
	// All three at once, since each FillPath evaluates the whole type.
	v = v.FillPath(cue.Path{}, ast.NewStruct(
		ast.NewIdent("#params"), withPresence(withWired(in.Params, in.Wired), in.Wired), ast.NewIdent("#node"), literal(in.Node), ast.NewIdent("#env"), literal(in.Env),
	))
	params := v.LookupPath(definition("params"))
	if err := params.Validate(); err != nil {
		return newParamError(params, s, err)
	}
	if len(in.Wired) > 0 {
		if err := cmp.Or(blameWired(params.Err()), blameWired(v.Validate(cue.Concrete(true)))); err != nil {
			return err
		}
	}
	err := cmp.Or(
		eachField(params, func(name string, v cue.Value) error {
			if slices.Contains(in.Wired, name) {
				return nil
			}
			if value := concrete(v); value != nil {
				inst.Params[name] = value
				return nil
			}
			// Only a null may be left out; any other value would be lost without a word.
			err := v.Validate(cue.Concrete(true))
			return cmp.Or(blameWired(err), plain(err))
		}),
		decode(field(v, "problems"), &inst.Problems),
	)
	if err != nil || len(inst.Problems) > 0 {
		return err
	}
	return cmp.Or(inst.read(v, in.Labels), inst.checkOutputs(), inst.checkVars(s), inst.readAccounts(v))
}

// checkVars finds a variable, set under a condition, that would take the place of a parameter's value.
func (inst *Instance) checkVars(s *schema.Schema) error {
	for _, name := range sortedKeys(inst.Params) {
		if f := s.Fields[name]; f != nil && f.Var != "" && inst.Vars[f.Var] != nil {
			return fmt.Errorf("vars.%s would override the parameter %s; remove one of the two", f.Var, name)
		}
	}
	return nil
}

// checkOutputs covers the outputs that depend on the parameters. Those of a module that the claim chose are the claim's.
func (inst *Instance) checkOutputs() error {
	name, why := plainAlias(inst.Outputs)
	switch {
	case why == "":
		return nil
	case inst.Module != nil && inst.Module.Chosen:
		return ParamError{claim.Path{"outputs", name}, why}
	}
	return fmt.Errorf("output %s %s", name, why)
}

func (inst *Instance) read(v cue.Value, labels map[string]string) error {
	var outputs map[string]Output
	err := cmp.Or(decode(field(v, "outputs"), &outputs), decode(field(v, "replaces"), &inst.Replaces),
		decode(field(v, "restricted"), &inst.Restricted), decode(field(v, "access"), &inst.Access))
	if err != nil {
		return err
	}
	if ranges := field(v, "ranges"); ranges.Exists() {
		if err := decode(ranges, &inst.Ranges); err != nil {
			return err
		}
	}
	inst.Outputs = listed(outputs)
	// Objects win, so that a type can keep its module and trade it for pods in one environment.
	if objects := field(v, "objects"); objects.Exists() {
		var raw rawOutput
		err := decode(objects, &raw.Objects)
		if err == nil {
			inst.Objects, err = raw.finish(labels)
		}
		return err
	}
	module := field(v, "module")
	if !module.Exists() {
		inst.Objects = &Result{}
		return inst.readCompanions(v, labels)
	}
	if stateless := field(v, "stateless"); stateless.Exists() {
		if err := decode(stateless, &inst.Stateless); err != nil {
			return err
		}
	}
	return cmp.Or(decode(module, &inst.Module), decode(field(v, "vars"), &inst.Vars), inst.readCompanions(v, labels))
}
