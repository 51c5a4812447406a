package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

const importField = "import"

// importInfra has an entry take over what exists: an object of the namespace, or what the environment allows of a cloud.
// A type can do that if it passes the id on, as the variable import_id or as the name of a Main object.
func (x *expansion) importInfra(e *entry) {
	in, at := e.infra, e.path.Field(importField)
	if in.Import == "" {
		return
	}
	e.node.Fixed[graph.FixedImport] = graph.Fixed{Value: quote(in.Import)}
	passed := in.instance.Module != nil && in.instance.Vars["import_id"] == in.Import
	if in.instance.Module == nil {
		for _, o := range in.instance.Objects.Objects {
			if o.Role == graph.Main && o.Naming == "" && len(o.Generate) == 0 && o.Ref.Name == in.Import {
				passed, e.node.Import = true, o.Ref
				(&schema.Schema{Type: schema.String, Format: "objectName"}).Check(in.Import, at, nil, &x.problems)
			}
		}
	}
	switch {
	case !passed:
		x.problems.AddKey(at, "has no effect on a %s in environment %s, which cannot take over what exists; remove it", in.typ.Name, x.env.Name)
	case in.instance.Module == nil:
	case in.Mode == "Observe":
		x.problems.AddKey(at, "changes the state, which mode: Observe never does; remove one of them")
	default:
		x.checkImportAllowed(e)
	}
}

func (x *expansion) checkImportAllowed(e *entry) {
	in, at := e.infra, e.path.Field(importField)
	var patterns []string
	for _, pattern := range x.env.Imports[in.typ.Name] {
		patterns = append(patterns, strings.ReplaceAll(pattern, "{namespace}", x.claim.Namespace))
	}
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, in.Import) // Patterns were checked on loading.
		return ok
	}
	switch {
	case len(patterns) == 0:
		x.problems.Add(at, "environment %s allows no %s to be imported; ask the platform team to list it under imports.%[2]s", x.env.Name, in.typ.Name)
	case !slices.ContainsFunc(patterns, matches):
		x.problems.Add(at, "environment %s lets this namespace import only %s; ask the platform team for more", x.env.Name, strings.Join(patterns, ", "))
	}
	for _, other := range x.entries[:slices.Index(x.entries, e)] {
		if other.infra != nil && other.infra.typ == in.typ && other.infra.Import == in.Import {
			x.problems.Add(at, "is also imported by %s; keep one entry", other.node.ID)
		}
	}
}

// importWorkload has a workload replace a Deployment that exists.
func (x *expansion) importWorkload(e *entry) {
	if e.pods.Import == "" {
		return
	}
	e.node.Import = claim.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: e.pods.Import}
	for _, o := range e.node.Objects {
		if o.Role == graph.Main && o.Ref.Kind != e.node.Import.Kind {
			x.problems.AddKey(e.path.Field(importField), "is only for a Deployment, and this workload is a %s; remove it", o.Ref.Kind)
		}
	}
	for _, other := range x.entries {
		if other != e && other.serves() && other.pods != nil && (other.pods.Import == e.pods.Import || x.workloadName(other) == e.pods.Import) {
			x.problems.Add(e.path.Field(importField), "is also the Deployment of %s; give each workload its own", other.node.ID)
		}
	}
}
