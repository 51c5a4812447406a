package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// An expansion is the work on one claim. Each step goes on past a problem, and
// passes over the entries that have one, so that all are reported at once.
type expansion struct {
	*Catalog
	claim claim.Claim
	env   *environment
	// checked is the claim's spec without its bad values, and with the claim's
	// and the environment's values filled in.
	checked map[string]any

	entries  []*entry
	byID     map[string]*entry
	uses     []use
	names    map[claim.ObjectRef]*entry
	states   map[state]*entry
	size     int
	problems claim.Problems
}

// An entry is a node in the making.
type entry struct {
	node         *graph.Node
	section, key string
	path         claim.Path
	schema       *schema.Schema
	// data is the entry with all its defaults.
	data map[string]any
	// broken says that the entry has a problem, and is not given to CUE.
	broken bool
	// causes holds the place in the claim that each edge comes from.
	causes map[string]claim.Path

	infra *infraEntry
	pods  *podEntry
}

// Expand returns a claim's graph, or claim.Problems. The environment is that of
// the claim's namespace; a name given here serves namespaces that have none.
func (c *Catalog) Expand(cl claim.Claim, environment string) (*graph.Graph, error) {
	x := &expansion{Catalog: c, claim: cl, byID: map[string]*entry{}, names: map[claim.ObjectRef]*entry{}, states: map[state]*entry{}}
	if !x.admit(environment) {
		return nil, x.result()
	}
	x.prepareInfra()
	x.prepareWorkloads()
	x.prepareManifests()
	x.prepareIdentity()
	x.prepareOffloading()
	x.checkUses()
	x.checkDependsOn()
	if !x.checkInheritedLimits() {
		return nil, x.result()
	}

	x.expandIdentity()
	for _, e := range x.entries {
		if e.broken = e.broken || x.problems.Under(e.path); !e.broken && e.node.Borrowed == nil {
			x.expandEntry(e)
		}
	}
	nodes := x.order()
	if len(x.problems) > 0 {
		return nil, x.result()
	}
	return &graph.Graph{Name: cl.Name, Namespace: cl.Namespace, Environment: x.env.name, Nodes: nodes}, nil
}

var specPath = claim.Path{"spec"}

// admit checks the claim's limits, names and fields, and lists its entries. It
// reports whether there is any point in going on.
func (x *expansion) admit(environment string) bool {
	spec := maps.Clone(x.claim.Spec)
	delete(spec, crossplaneField)
	if x.checkLimits(spec); len(x.problems) > 0 {
		return false
	}
	var err error
	x.env, err = x.environmentOf(x.claim.Namespace, environment)
	x.claim.Name = x.checkName("name", x.claim.Name, "claimName")
	x.claim.Namespace = x.checkName("namespace", x.claim.Namespace, "label")
	if err != nil {
		x.problems = append(x.problems, claim.Problem{Path: claim.Path{"metadata", "namespace"}, InCatalog: errors.Is(err, errAmbiguous), Message: err.Error()})
		x.spec.Check(spec, specPath, nil, &x.problems)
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

func (x *expansion) add(section, key string, s *schema.Schema, data map[string]any, path ...string) *entry {
	id := strings.Join(path, ".")
	e := &entry{
		node: &graph.Node{ID: id, Origin: id}, section: section, key: key, path: specPath.Field(path...),
		schema: s, data: data, causes: map[string]claim.Path{},
	}
	x.entries, x.byID[id] = append(x.entries, e), e
	return e
}

// complete fills an entry from the environment's defaults and then the schema's.
func (x *expansion) complete(e *entry, defaults map[string]any) {
	e.data = e.schema.Merge(e.data, x.resolved(e.schema, defaults, e.path))
	e.schema.Missing(e.data, e.path, &x.problems)
	e.data, _ = e.schema.WithDefaults(e.data).(map[string]any)
	e.broken = x.problems.Under(e.path)
}

func (x *expansion) prepareManifests() {
	for _, e := range x.entries {
		if e.section == manifestsField {
			x.complete(e, nil)
			timeout, _ := e.data["timeout"].(string)
			e.node.Timeout, _ = time.ParseDuration(timeout)
		}
	}
}

// resolved returns an environment's defaults with their references resolved as a claim's are.
func (x *expansion) resolved(s *schema.Schema, defaults map[string]any, at claim.Path) map[string]any {
	if len(defaults) == 0 {
		return nil
	}
	m, _ := s.Check(defaults, at, x.visit, &x.problems).(map[string]any)
	return m
}

func (x *expansion) expandEntry(e *entry) {
	switch {
	case e.infra != nil:
		x.expandInfra(e)
	case e.pods != nil:
		x.expandPods(e)
	case e.section == manifestsField:
		x.run(e, manifestsTemplate, specInput{x.input(e, x.workloadName(e), "flux"), e.data})
	default:
		x.run(e, offloadingTemplate, specInput{x.input(e, offloadingField), e.data})
	}
}

// specInput is the input of a template that takes an entry as it is.
type specInput struct {
	input
	Spec map[string]any `json:"spec"`
}

// input returns the common part of a template's input, with the named settings of the environment.
func (x *expansion) input(e *entry, name string, settings ...string) input {
	var in input
	in.Claim.Name, in.Claim.Namespace = x.claim.Name, x.claim.Namespace
	in.Node.ID, in.Node.Key, in.Node.Name, in.Node.Labels = e.node.ID, e.key, name, x.labels(e)
	in.Environment = map[string]ref.Value{"name": ref.String(x.env.name)}
	for _, s := range settings {
		in.Environment[s] = x.env.settings[s]
	}
	return in
}

func (x *expansion) labels(e *entry) map[string]string {
	return map[string]string{claim.LabelClaim: x.claim.Name, claim.LabelNode: e.node.ID}
}

func (x *expansion) run(e *entry, name string, in any) {
	t := x.templates[name]
	out, err := x.evaluate(t, in, x.labels(e))
	if err != nil {
		x.blameCatalog(e, err)
		return
	}
	x.adopt(e, out, t.kindsIn(x.env))
}

// blameCatalog reports a fault that the claim's author cannot mend.
func (x *expansion) blameCatalog(e *entry, err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	x.problems = append(x.problems, claim.Problem{Path: e.path, AtKey: true, InCatalog: true, Message: "the catalog cannot expand this entry: " + first})
	e.broken = true
}

// result returns the problems in a stable order, each once.
func (x *expansion) result() error {
	slices.SortStableFunc(x.problems, func(a, b claim.Problem) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(x.problems, func(a, b claim.Problem) bool { return a.String() == b.String() })
}

// order adds the implied edges, and returns the nodes in release order.
func (x *expansion) order() []*graph.Node {
	x.orderRuns()
	nodes := make([]*graph.Node, len(x.entries))
	edges := 0
	for i, e := range x.entries {
		nodes[i], e.node.Needs = e.node, sortedKeys(e.causes)
		edges += len(e.causes)
	}
	x.checkResultLimits(edges)
	nodes, err := graph.Order(nodes)
	var cycle graph.Cycle
	if errors.As(err, &cycle) {
		x.problems.Add(x.causeOf(cycle), "%v; remove one of these edges", cycle)
	}
	return nodes
}
