package expand

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

// An expansion is the work on one claim. Each step goes on past a problem, and
// passes over the entries that have one, so that all are reported at once.
type expansion struct {
	catalog *catalog.Catalog
	// types holds the catalog's infrastructure types by name, and spec the schema of its claims.
	types map[string]*catalog.Type
	spec  *schema.Schema

	claim claim.Claim
	env   catalog.Environment
	// checked is the claim's spec without its bad values, and with the claim's
	// and the environment's values filled in.
	checked map[string]any
	// addresses holds those of the workloads that the claim refers to, by id.
	addresses map[string]*addresses
	// roles holds those of the workloads that have access, once the identity has been expanded.
	roles  map[*entry]*catalog.Role
	addOns addOnState

	// companions holds the nodes beside entries' modules. They join the entries last.
	companions []*entry

	entries  []*entry
	byID     map[string]*entry
	uses     []use
	names    map[claim.ObjectRef]*entry
	states   map[catalog.State]*entry
	size     int
	problems claim.Problems
	// warnings stop nothing.
	warnings claim.Problems
	// renames lists the fields that the claim writes under a former name.
	renames []schema.Rename
	audit   audit
	// needsTenant says that some of the problems come from not knowing the Namespace.
	needsTenant bool
}

// Claim returns a claim's graph, or an error that wraps claim.Problems. The environment is that of
// the claim's namespace; a name given here serves namespaces that have none. If the claim
// needs a Tenant and has none, the error also wraps a *claim.TenantError.
// The graph may have breaches of policy, which composer.Advance judges by the claim's past, and graph.AsNew without one.
func Claim(c *catalog.Catalog, cl claim.Claim, environment string) (*graph.Graph, error) {
	x := &expansion{
		catalog: c, types: map[string]*catalog.Type{}, spec: specSchema(c), claim: cl, addresses: map[string]*addresses{},
		byID: map[string]*entry{}, names: map[claim.ObjectRef]*entry{}, states: map[catalog.State]*entry{},
	}
	for _, t := range c.Types() {
		x.types[t.Name] = &t
	}
	if !x.admit(environment) {
		return nil, x.result()
	}
	x.prepareInfra()
	x.prepareWorkloads()
	x.prepareVolumes()
	x.prepareManifests()
	x.prepareExports()
	x.prepareCredentials()
	x.prepareIdentity()
	x.prepareOffloading()
	x.checkUses()
	x.checkDependsOn()
	if !x.checkInheritedLimits() {
		return nil, x.result()
	}

	x.expandIdentity()
	for _, e := range x.entries {
		if e.broken = e.broken || x.problems.Under(e.path); !e.broken && !e.node.Kind.IsShared() {
			x.expandEntry(e)
			listSecrets(e.node)
		}
	}
	x.expandAddOns()
	for _, e := range slices.Concat(x.entries, x.companions) {
		x.label(e)
	}
	nodes := x.order()
	x.enforceOnTotals()
	if len(x.problems) > 0 {
		return nil, x.result()
	}
	return x.audited(&graph.Graph{
		Name: cl.Name, Namespace: cl.Namespace, Environment: x.env.Name, Floor: x.floor(), Warnings: x.tidy(x.warnings), Nodes: nodes,
		Hosts: x.env.Tenants.HostsOf(cl.Namespace),
	}), nil
}

var specPath = claim.Path{"spec"}

// admit checks the claim's limits, names and fields, and lists its entries. It
// reports whether there is any point in going on.
func (x *expansion) admit(environment string) bool {
	spec := maps.Clone(x.claim.Spec)
	delete(spec, crossplaneField)
	var err error
	x.env, err = x.catalog.EnvironmentOf(x.claim.Namespace, environment)
	if x.checkLimits(spec); len(x.problems) > 0 {
		return false
	}
	spec = x.rename(spec)
	x.claim.Name = x.checkName("name", x.claim.Name, "claimName")
	x.claim.Namespace = x.checkName("namespace", x.claim.Namespace, "label")
	if err != nil {
		x.problems = append(x.problems, claim.Problem{Path: namespacePath, InCatalog: errors.Is(err, catalog.ErrAmbiguous), Message: err.Error()})
		x.spec.Check(spec, specPath, nil, &x.problems)
		return false
	}
	if !x.readTenant() {
		return false
	}
	x.checked, _ = x.spec.Check(spec, specPath, x.visit, &x.problems).(map[string]any)

	for _, section := range []string{appField, offloadingField} {
		if data, ok := spec[section]; ok && data != nil && x.spec.Fields[section] != nil {
			x.add(section, section, x.spec.Fields[section], object(x.checked, section), section)
		}
	}
	for _, section := range []string{infraField, workersField, jobsField, manifestsField} {
		for _, key := range sortedKeys(object(spec, section)) {
			if s := x.spec.Fields[section]; s != nil {
				x.add(section, key, s.Elem, object(object(x.checked, section), key), section, key)
			}
		}
	}
	return true
}

// checkName returns a name, or a placeholder for a bad one, which would otherwise fail every template too.
func (x *expansion) checkName(field, name, format string) string {
	at := claim.Path{"metadata", field}
	if name == "" {
		x.problems.Add(at, "is required")
	} else {
		(&schema.Schema{Type: schema.String, Format: format}).Check(name, at, nil, &x.problems)
	}
	if x.problems.Under(at) {
		return field
	}
	return name
}

func (x *expansion) prepareManifests() {
	for _, e := range x.entries {
		if e.section == manifestsField {
			x.complete(e, nil)
			timeout, _ := e.data["timeout"].(string)
			e.node.Timeout, _ = time.ParseDuration(timeout)
			if policy, ok := e.data["deletionPolicy"].(string); ok {
				x.checkFloor(e.path, "", policy)
				e.node.Protection = &graph.Protection{Type: manifestsField, Delete: policy != retain, Delegated: true}
			}
		}
	}
}

func (x *expansion) expandEntry(e *entry) {
	switch {
	case e.infra != nil:
		x.expandInfra(e)
		x.checkRanges(e)
	case e.pods != nil:
		x.expandPods(e)
	case e.section == manifestsField:
		x.run(e, catalog.ManifestsTemplate, catalog.SpecInput{Input: x.input(e, x.workloadName(e), "flux"), Spec: e.data})
	default:
		x.run(e, catalog.OffloadingTemplate, catalog.SpecInput{Input: x.input(e, offloadingField), Spec: e.data})
	}
}

func (x *expansion) result() error {
	var err error = x.withBreaches(x.tidy(x.problems))
	if x.needsTenant {
		err = &claim.TenantError{Keys: x.env.Tenants.Keys(), Err: err}
	}
	return x.floor().Attach(err)
}

// tidy returns problems in a stable order, each once, and at the fields that the claim wrote.
func (x *expansion) tidy(ps claim.Problems) claim.Problems {
	for i, p := range ps {
		ps[i].Path = x.asWritten(p.Path)
	}
	slices.SortStableFunc(ps, func(a, b claim.Problem) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(ps, func(a, b claim.Problem) bool { return a.String() == b.String() })
}
