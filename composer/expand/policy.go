package expand

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

// enforce checks finished data against the environment's policies for a scope.
func (x *expansion) enforce(scope string, data map[string]any, others spellings, at claim.Path) {
	for _, p := range x.env.Policies {
		for _, view := range others.views(data, func(name string) bool { return p.Mentions(scope, name) }) {
			field, broken, err := x.catalog.Violation(p, scope, view.data)
			if err != nil {
				x.problems.AddKey(at, "cannot be checked against the policy %s: %v", p.Name, err)
			}
			if broken {
				x.breaks(p, at.Field(view.written(field)...))
				break
			}
		}
	}
}

func (x *expansion) floor() graph.Floor {
	return graph.Floor{Retain: x.env.Floor.DeletionPolicy == retain}
}

// processFields are those that a sidecar or an init container has in common with the main container.
var processFields = []string{"image", "resources", "command", "args", "env", "envFrom"}

// enforceOnContainers checks each sidecar and init container as if it were the main container. A policy
// that has a rule of its own for that field of such a container is taken at its word.
func (x *expansion) enforceOnContainers(scope string, e *entry) {
	for _, p := range x.env.Policies {
		for _, at := range otherContainers(e.data) {
			fields := slices.DeleteFunc(slices.Clone(processFields), func(name string) bool {
				return !p.Mentions(scope, name) || p.Mentions(scope, at.Field(name)...)
			})
			if len(fields) == 0 {
				continue
			}
			data := spellingsOf(e).views(e.data, func(name string) bool { return p.Mentions(scope, name) })[0].data
			if _, broken, err := x.catalog.Violation(p, scope, data); broken || err != nil {
				break // The main container's fault has been reported, and would be again for each other.
			}
			if field, broken, _ := x.catalog.Violation(p, scope, asMain(e.schema, data, object(e.data, at...), fields)); broken {
				x.breaks(p, e.path.Field(at...).Field(field...))
			}
		}
	}
}

// asMain returns a workload with some fields of another of its containers. What that does not set comes from the main
// container, so that only its own values can break a rule. Resources are the exception: without them it has no limit.
func asMain(s *schema.Schema, workload, container map[string]any, fields []string) map[string]any {
	own, rest := maps.Clone(container), maps.Clone(workload)
	maps.DeleteFunc(own, func(name string, _ any) bool { return !slices.Contains(fields, name) })
	if slices.Contains(fields, "resources") {
		delete(rest, "resources")
	}
	return s.Merge(own, rest)
}

func (x *expansion) breaks(p catalog.Policy, at claim.Path) {
	x.problems.Add(at, "%s (policy %s of environment %s)", p.Message, p.Name, x.env.Name)
}

// floored returns defaults that start at the environment's floor.
func (x *expansion) floored(defaults map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, defaults)
	if x.env.Floor.Approval == manual {
		out["approval"] = manual
	}
	return out
}

func (x *expansion) checkFloor(at claim.Path, approval, deletionPolicy string) {
	if x.env.Floor.Approval == manual && approval == "Auto" {
		x.problems.Add(at.Field("approval"), "must be Manual in environment %s", x.env.Name)
	}
	if x.env.Floor.DeletionPolicy == retain && deletionPolicy == "Delete" {
		x.problems.Add(at.Field("deletionPolicy"), "must be Retain in environment %s", x.env.Name)
	}
}
