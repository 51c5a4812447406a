package expand

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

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
	// sidecarsFrom names the add-on of each sidecar that one has given.
	sidecarsFrom map[string]string

	infra *infraEntry
	pods  *podEntry
}

// nodeKinds gives the kind of the nodes in each section. What an entry turns out to hold may refine it.
var nodeKinds = map[string]graph.Kind{
	appField: graph.Workload, workersField: graph.Workload, jobsField: graph.Workload, offloadingField: graph.Liqo,
	infraField: graph.Objects, manifestsField: graph.Objects, graph.Identity: graph.Objects,
}

func (x *expansion) add(section, key string, s *schema.Schema, data map[string]any, path ...string) *entry {
	id := strings.Join(path, ".")
	e := &entry{
		node: &graph.Node{ID: id, StableID: id, Kind: nodeKinds[section], Primary: section == appField}, section: section, key: key, path: specPath.Field(path...),
		schema: s, data: data, causes: map[string]claim.Path{},
	}
	if section == infraField {
		e.node.OutputsKey = key
	}
	x.entries, x.byID[id] = append(x.entries, e), e
	return e
}

// written returns what the claim itself says of an entry.
func (x *expansion) written(e *entry) map[string]any { return object(x.checked, e.path[1:]...) }

// complete fills an entry from the environment's defaults and then the schema's.
func (x *expansion) complete(e *entry, defaults map[string]any) {
	e.data = e.schema.Merge(e.data, x.resolved(e.schema, defaults, e.path))
	e.schema.Missing(e.data, e.path, &x.problems)
	e.data, _ = e.schema.WithDefaults(e.data).(map[string]any)
	e.broken = x.problems.Under(e.path)
}

// resolved returns an environment's defaults with their references resolved as a claim's are.
func (x *expansion) resolved(s *schema.Schema, defaults map[string]any, at claim.Path) map[string]any {
	if len(defaults) == 0 {
		return nil
	}
	m, _ := s.Check(defaults, at, x.visit, &x.problems).(map[string]any)
	return m
}
