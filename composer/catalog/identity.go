package catalog

import (
	"cmp"

	"cuelang.org/go/cue"
)

// An Account ties a workload's pods to its role: a std.#Account.
type Account struct {
	Annotations map[string]string `json:"annotations"`
	PodLabels   map[string]string `json:"podLabels"`
	Env         map[string]string `json:"env"`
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
	return cmp.Or(fits(v, shape), conditionsFit(v, shape))
}

func (inst *Instance) readAccounts(v cue.Value) error {
	if accounts := field(v, "accounts"); accounts.Exists() {
		return decode(accounts, &inst.Accounts)
	}
	return nil
}
