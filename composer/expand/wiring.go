package expand

import (
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

var collections = map[schema.Type]string{schema.Array: "a list", schema.Object: "a map"}

// checkWiring refuses an input that would bring text to a list or a map. tofu-controller
// writes variables to a JSON file, from which Terraform parses no string into either.
func (x *expansion) checkWiring(e *entry) {
	if e.infra == nil || e.infra.typ == nil {
		return
	}
	for name, text := range e.infra.Inputs {
		f, parsed := e.infra.typ.Params.Fields[name], ref.Parse(text)
		if f == nil || f.Var == "" || collections[f.Type] == "" || len(parsed.Refs()) == 0 {
			continue
		}
		const arrives = "must be %s, and this would arrive as text, even if it is JSON; %s"
		switch at, r := e.path.Field("inputs", name), parsed.Alone(); {
		case r == nil || len(r.Filters) > 0:
			x.problems.Add(at, arrives, collections[f.Type], "give one reference alone, with no filter")
		case x.isDeclaredSensitive(*r):
			x.problems.Add(at, arrives, collections[f.Type], "a sensitive output goes through a Secret, so give a plain one")
		}
	}
}

// isDeclaredSensitive leaves out the guess that is made for a ref of unknown type.
func (x *expansion) isDeclaredSensitive(r ref.Ref) bool {
	id, name := r.Output()
	if x.byID[id] == nil {
		return false
	}
	o, _ := x.byID[id].source(name)
	return o.Sensitive || x.byID[id].node.Derived[name].Sensitive
}
