package catalog

import (
	"encoding/json"
	"math"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
)

// Price returns what an entry costs each month, to two decimal places, and whether that is known.
func (c *Catalog) Price(t *Type, env *Environment, in TypeInput) (price float64, known bool, err error) {
	rates := env.Rates[t.Name]
	if known = json.Unmarshal(rates, &price) == nil; !known {
		err = c.cue.use(t.path, func(v cue.Value) (int, error) {
			price, known = concrete(formula(v, in, rates)).(float64)
			return len(in.Params) + len(rates)/8, nil
		})
	}
	return math.Round(price*100) / 100, known && price >= 0, err
}

// formula evaluates a type's #monthlyPrice. That is a definition, so that a rate or a wired parameter which it lacks fails nothing else.
func formula(v cue.Value, in TypeInput, rates json.RawMessage) cue.Value {
	inputs := []any{
		ast.NewIdent("#params"), withPresence(withWired(in.Params, in.Wired), in.Wired), ast.NewIdent("#node"), literal(in.Node), ast.NewIdent("#env"), literal(in.Env),
	}
	if rates != nil {
		inputs = append(inputs, ast.NewIdent("#rates"), literal(rates))
	}
	return v.FillPath(cue.Path{}, ast.NewStruct(inputs...)).LookupPath(definition("monthlyPrice"))
}

// checkRates refuses the rates that could price nothing, or less than nothing.
func (c *Catalog) checkRates(v cue.Value) error {
	if !v.Exists() {
		return nil // An older library has none.
	}
	return eachField(v, func(name string, v cue.Value) error {
		if c.types[name] == nil {
			return faultAt(v, "there is no such type%s", hint(name, c.types))
		}
		return checkRate(v)
	})
}

func checkRate(v cue.Value) error {
	if v.Kind() == cue.StructKind {
		return eachField(v, func(_ string, v cue.Value) error { return checkRate(v) })
	}
	if rate, ok := concrete(v).(float64); !ok || rate < 0 {
		return faultAt(v, "must be a number that is not below 0, or a struct of such")
	}
	return nil
}
