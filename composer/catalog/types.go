package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

var (
	typeName = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*$`)
	// reservedTypeNames are kept for fields that may one day stand beside a type.
	reservedTypeNames = []string{"type", "class", "drift", "labels", "annotations", "outputs", "options"}
)

// An infraType is a std.#Type.
type infraType struct {
	name, description string
	path              cue.Path
	params            *schema.Schema
	restricted        bool
	kinds             []Kind
	access            map[string][]statement
	rules             []string
	// outputs are those that the type has whatever its parameters are.
	outputs map[string]typeOutput
}

type typeOutput struct {
	Name      string    `json:"name"`
	Sensitive bool      `json:"sensitive"`
	Value     ref.Value `json:"value"`
	From      struct {
		Object string `json:"object"`
		Expr   string `json:"expr"`
	} `json:"from"`
	Secret claim.SecretKey `json:"secret"`

	description string
}

func newType(name string, v cue.Value) (*infraType, error) {
	t := &infraType{name: name, description: docOf(v), path: pathOf(v), outputs: map[string]typeOutput{}}
	t.params = &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}}
	if params := v.LookupPath(definition("params")); params.IncompleteKind() == cue.StructKind || len(conditionsOf(params)) > 0 {
		var err error
		if t.params, err = walk(params, 0); err != nil {
			return nil, err
		}
	}
	err := eachField(field(v, "outputs"), func(name string, v cue.Value) error {
		o := typeOutput{description: docOf(v)}
		o.Sensitive, _ = field(v, "sensitive").Bool()
		o.Name, _ = field(v, "name").String()
		t.outputs[name] = o
		return nil
	})
	if name, why := plainAlias(t.outputs); why != "" {
		return nil, faultAt(field(field(v, "outputs"), name), "%s", why)
	}
	return t, cmp.Or(err, t.readRules(v), t.checkParameterNames(v),
		decode(field(v, "restricted"), &t.restricted), readKinds(v, &t.kinds), decode(field(v, "access"), &t.access))
}

// readRules keeps the text of the type's problems, and of what it says about its
// parameters under a condition of its own.
func (t *infraType) readRules(v cue.Value) error {
	for _, text := range textsOf(field(v, "problems")) {
		t.rules = append(t.rules, printed(text))
	}
	for _, c := range conditionsOf(v) {
		for _, f := range fieldsIn(c.Value) {
			switch labelOf(f) {
			case "#params":
				if err := refuseConditional(v, f.Value, t.params); err != nil {
					return err
				}
				t.rules = append(t.rules, printed(c))
			case "problems":
				t.rules = append(t.rules, printed(c))
			}
		}
	}
	return nil
}

// A statement allows actions on resources.
type statement struct {
	Actions   []string `json:"actions"`
	Resources []string `json:"resources"`
}

// An instance is a type evaluated for one entry. It is shared, and never changed.
type instance struct {
	params   map[string]any
	outputs  map[string]typeOutput
	replaces map[string]string
	problems map[string]string
	vars     map[string]any
	module   *moduleRef
	// objects is set in place of module.
	objects *output
}

type moduleRef struct {
	Source  string   `json:"source"`
	Path    string   `json:"path"`
	Chosen  bool     `json:"chosen"`
	Targets []string `json:"targets,omitempty"`
	Files   map[string]struct {
		Secret string `json:"secret"`
		Key    string `json:"key"`
	} `json:"files,omitempty"`
}

// typeInput is what a type gets, as #params, #node and #env.
type typeInput struct {
	Params map[string]any
	Wired  []string
	Node   map[string]string
	Env    map[string]ref.Value
	Labels map[string]string
}

func (c *Catalog) instantiate(t *infraType, in typeInput) (*instance, error) {
	text := ref.Marshal(in)
	key := digest.Of(32, t.path.String(), string(text))
	if inst, ok := c.instances.Get(key); ok {
		return inst, nil
	}
	inst := &instance{params: map[string]any{}}
	err := c.cue.use(t.path, func(v cue.Value) (int, error) {
		err := inst.fill(v, t.params, in)
		return len(text)/8 + inst.objects.size(), err
	})
	if err != nil {
		return nil, err
	}
	c.instances.Add(key, inst)
	return inst, nil
}

func (inst *instance) fill(v cue.Value, s *schema.Schema, in typeInput) error {
	// All three at once, since each FillPath evaluates the whole type.
	v = v.FillPath(cue.Path{}, ast.NewStruct(
		ast.NewIdent("#params"), withWired(in.Params, in.Wired), ast.NewIdent("#node"), literal(in.Node), ast.NewIdent("#env"), literal(in.Env),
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
				inst.params[name] = value
				return nil
			}
			// Only a null may be left out; any other value would be lost without a word.
			err := v.Validate(cue.Concrete(true))
			return cmp.Or(blameWired(err), plain(err))
		}),
		decode(field(v, "problems"), &inst.problems),
	)
	if err != nil || len(inst.problems) > 0 {
		return err
	}
	return cmp.Or(inst.read(v, in.Labels), inst.checkOutputs())
}

// checkOutputs covers the outputs that depend on the parameters. Those of a module that the claim chose are the claim's.
func (inst *instance) checkOutputs() error {
	name, why := plainAlias(inst.outputs)
	switch {
	case why == "":
		return nil
	case inst.module != nil && inst.module.Chosen:
		return paramError{claim.Path{"outputs", name}, why}
	}
	return fmt.Errorf("output %s %s", name, why)
}

func (inst *instance) read(v cue.Value, labels map[string]string) error {
	if err := cmp.Or(decode(field(v, "outputs"), &inst.outputs), decode(field(v, "replaces"), &inst.replaces)); err != nil {
		return err
	}
	// Objects win, so that a type can keep its module and trade it for pods in one environment.
	if objects := field(v, "objects"); objects.Exists() {
		var raw rawOutput
		err := decode(objects, &raw.Objects)
		if err == nil {
			inst.objects, err = raw.finish(labels)
		}
		return err
	}
	module := field(v, "module")
	if !module.Exists() {
		return faultAt(v, "has neither a module nor objects")
	}
	return cmp.Or(decode(module, &inst.module), decode(field(v, "vars"), &inst.vars))
}
