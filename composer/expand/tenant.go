package expand

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

var namespacePath = claim.Path{"metadata", "namespace"}

// supplyNamespace is for a person at the command line. The function reads the Namespace, and never shows it.
const supplyNamespace = "put it among the files, or give its file with --namespaces"

// readTenant gives the environment what it takes from the claim's Namespace, and reports whether it has all of that.
func (x *expansion) readTenant() bool {
	if !x.env.Tenants.ReadsNamespace() {
		return true
	}
	if x.claim.Tenant == nil {
		x.needsTenant = true
		x.problems.Add(namespacePath, "environment %s reads values from the Namespace %s; %s", x.env.Name, x.claim.Namespace, supplyNamespace)
		return false
	}
	var faults []string
	x.env, faults = x.env.For(*x.claim.Tenant)
	for _, fault := range faults {
		x.problems.Add(namespacePath, "%s", fault)
	}
	return len(faults) == 0
}

// checkRanges judges an entry's address ranges, and leaves those that are wired to be judged when they are known.
func (x *expansion) checkRanges(e *entry) {
	in := e.infra
	if in.Mode == "Observe" {
		return // It makes no route.
	}
	for _, name := range sortedKeys(in.instance.Ranges) {
		routed, at := in.instance.Ranges[name].Routed, e.path.Field(in.typ.Name, name)
		text, input := in.Inputs[name]
		if input {
			at = e.path.Field("inputs", name)
		}
		switch value := in.instance.Params[name].(type) {
		case nil:
			if input {
				e.node.Ranges = append(e.node.Ranges, graph.Range{Name: name, Value: text, Routed: routed})
			}
		case []any:
			for i, item := range value {
				x.checkRange(item, routed, at.Index(i))
			}
		default:
			x.checkRange(value, routed, at)
		}
	}
}

func (x *expansion) checkRange(value any, routed bool, at claim.Path) {
	cidr, _ := value.(string)
	switch {
	case !tenancy.NeedsAllowance(cidr, routed):
	case x.claim.Tenant != nil:
		if why := tenancy.RefuseRange(cidr, routed, x.claim.Tenant.Annotations[claim.AnnotationAllowedRanges]); why != "" {
			x.problems.Add(at, "%s", why)
		}
	case routed:
		x.needsTenant = true
		x.problems.Add(at, "is routed from the cluster's network, so the Namespace %s must allow it; %s", x.claim.Namespace, supplyNamespace)
	default:
		x.needsTenant = true
		x.problems.Add(at, "%s; if it does, %s", tenancy.RefuseRange(cidr, false, ""), supplyNamespace)
	}
}
