package catalog

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
)

// An Account ties a workload's pods to its role: a std.#Account.
type Account struct {
	Annotations map[string]string `json:"annotations"`
	PodLabels   map[string]string `json:"podLabels"`
	Env         map[string]string `json:"env"`
	OnPeers     bool              `json:"onPeers"`
}

// identityFits checks the keys of a catalog's identity. In a library that has no #Identity it
// is a plain type, and the pod templates annotate each ServiceAccount with its output `roles`.
func identityFits(catalog cue.Value) error {
	v, shape := field(field(catalog, "workloads"), identityTemplate), shapeOf(catalog, identityTemplate)
	switch {
	case !v.Exists():
		return nil
	case !shape.Exists():
		return fits(v, shapeOf(catalog, "types"))
	case !field(v, "accounts").Exists():
		return faultAt(v, "is not a std.#Identity; unify it with that, and give the annotations of each ServiceAccount under accounts")
	}
	return cmp.Or(fits(v, shape), conditionsFit(v, shape), noCompanions(v))
}

// noCompanions refuses an identity's companions, also under a condition that may not hold yet. Only
// the identity's own node keeps the old grants while pods roll, so theirs would be taken away too early.
func noCompanions(identity cue.Value) error {
	conditional := slices.ContainsFunc(conditionsOf(identity), func(c *ast.Comprehension) bool { return len(fieldsNamed(c.Value, "companions")) > 0 })
	if conditional || field(identity, "companions").Exists() {
		return faultAt(identity, "cannot have companions, since they would lose a grant while pods still need it; make them in its module, or give it only objects")
	}
	return nil
}

func (inst *Instance) readAccounts(v cue.Value) error {
	if accounts := field(v, "accounts"); accounts.Exists() {
		return decode(accounts, &inst.Accounts)
	}
	return nil
}
