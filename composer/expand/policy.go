package expand

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A subject is a part of an entry that one scope of the policies is about.
type subject struct {
	entry  *entry
	scope  string
	schema *schema.Schema
	// stem sets its fields apart from those of the entry's other subjects.
	stem claim.Path
	// names lists the fields that it has or could have.
	names []string
}

// subjectOf adds a subject to the fingerprint. extra returns what a field has in effect besides its own value.
func (x *expansion) subjectOf(s subject, data map[string]any, extra func(name string) []any) subject {
	s.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.schema.FieldNames(), sortedKeys(data)))))
	if !x.catalog.Tolerates() {
		return s
	}
	x.note(s.entry.node.StableID, s.field(nil), true)
	for _, name := range s.names {
		value := underFirstNames(s.schema.Fields[name], data[name])
		if more := extra(name); len(more) > 0 {
			value = slices.Concat(more, []any{value})
		}
		x.note(s.entry.node.StableID, s.field(claim.Path{name}), value)
	}
	return s
}

// field names one of the subject's fields to the status.
func (s subject) field(at claim.Path) string {
	return s.stem.Field(firstNames(s.schema, at)...).Whole()
}

// breach starts one of the subject's, at a field. It follows from the named ones.
func (s subject) breach(field string, names ...string) graph.Breach {
	id := s.entry.node.StableID
	b := graph.Breach{Tolerated: claim.Tolerated{Node: id, Field: field}, Unseen: s.scope == catalog.InfraScope, Reads: []string{graph.FieldKey(id, s.field(nil))}}
	for _, name := range names {
		b.Reads = append(b.Reads, graph.FieldKey(id, s.field(claim.Path{name})))
	}
	return b
}

func (x *expansion) violations(p catalog.Policy, s subject, data map[string]any) []catalog.Violation {
	found, err := x.catalog.Violations(p, s.scope, data)
	if err != nil {
		x.problems.AddKey(s.entry.path, "cannot be checked against the policy %s: %v", p.Name, err)
	}
	return found
}

// violates records a violation, whose field the claim has at written, below its entry.
func (x *expansion) violates(p catalog.Policy, s subject, v catalog.Violation, field string, written claim.Path) {
	names := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
		return v.Joint && !p.Reads(s.scope, name) || !v.Joint && name != v.Field[0]
	})
	for _, b := range breachesOf(v, s.breach(field, names...)) {
		x.breaks(p, b, s.entry.path.Field(written...), "")
	}
}

// enforceOnInfra checks the fields beside an entry's type, and the type's parameters.
func (x *expansion) enforceOnInfra(e *entry) {
	in, t := e.infra, e.infra.typ
	beside := x.subjectOf(subject{entry: e, scope: catalog.InfraScope, schema: e.schema}, e.data, func(string) []any { return nil })
	params := x.subjectOf(paramsOf(e), in.instance.Params, func(name string) []any {
		if slices.Contains(in.wired, name) {
			return []any{in.Inputs[name]}
		}
		return nil
	})
	for _, p := range x.policies() {
		for _, v := range x.violations(p, beside, e.data) {
			x.violates(p, beside, v, beside.field(v.Field), v.Field)
		}
		for _, v := range x.violations(p, params, in.instance.Params) {
			name := ""
			if len(v.Field) > 0 {
				name = v.Field[0]
			}
			written := claim.Path{t.Name}.Field(v.Field...)
			if _, isInput := in.Inputs[name]; isInput && wirable(t, name) {
				written = claim.Path{"inputs", name}
			}
			if v.Joint || !slices.Contains(in.wired, name) { // The wiring is a breach of its own.
				x.violates(p, params, v, params.field(v.Field), written)
			}
		}
	}
}

func paramsOf(e *entry) subject {
	t := e.infra.typ
	return subject{entry: e, scope: t.Scope(), schema: t.Params, stem: claim.Path{t.Name}}
}

// refuseWiring refuses an input whose value a policy would check, were it given in
// the parameters at under. A claim can wire any value, from a module of its choice.
func (x *expansion) refuseWiring(e *entry, name string, under claim.Path) {
	s := paramsOf(e)
	for _, p := range x.policies() {
		if !p.Mentions(s.scope, under.Field(name)...) {
			continue
		}
		b := s.breach(s.field(under.Field(name)))
		b.Digest, b.Reads = digestOf([]string{"wired", e.infra.Inputs[name]}), append(b.Reads, graph.FieldKey(b.Node, "inputs"))
		b.Problem = claim.Problem{Path: e.path.Field("inputs", name), AtKey: true, Message: fmt.Sprintf(
			"cannot be wired, because the policy %s of environment %s must see its value; give it under %s", p.Name, x.env.Name, s.stem.Field(under...))}
		x.record(p, b)
	}
}

func (x *expansion) floor() graph.Floor {
	return graph.Floor{Retain: x.env.Floor.DeletionPolicy == retain}
}

// processFields are those that a sidecar or an init container has in common with the main container.
var processFields = []string{"image", "resources", "command", "args", "env", "envFrom"}

// enforceOnPods checks a workload or a job, with each value that is in effect.
func (x *expansion) enforceOnPods(scope string, e *entry) {
	others := spellingsOf(e)
	s := x.subjectOf(subject{entry: e, scope: scope, schema: e.schema}, e.data, func(name string) (values []any) {
		for _, spelt := range others[name] {
			values = append(values, spelt.value)
		}
		for _, at := range otherContainers(e.data) {
			if slices.Contains(processFields, name) {
				values = append(values, at, object(e.data, at...)[name])
			}
		}
		return values
	})
	for _, p := range x.policies() {
		views := others.views(e.data, func(name string) bool { return p.Mentions(scope, name) })
		var main []catalog.Violation
		for _, view := range views {
			found := x.violations(p, s, view.data)
			main = append(main, found...)
			for _, v := range found {
				written, field := view.written(v.Field), s.field(v.Field)
				if !slices.Equal(written, v.Field) {
					field += " in " + s.field(written)
				}
				x.violates(p, s, v, field, written)
			}
		}
		for _, at := range otherContainers(e.data) {
			x.enforceOnContainer(p, s, views[0].data, main, at)
		}
	}
}

// enforceOnContainer checks a sidecar or an init container as if it were the main container. A policy
// that has a rule of its own for that field of such a container is taken at its word.
func (x *expansion) enforceOnContainer(p catalog.Policy, s subject, workload map[string]any, main []catalog.Violation, at claim.Path) {
	fields := slices.DeleteFunc(slices.Clone(processFields), func(name string) bool {
		return !p.Mentions(s.scope, name) || p.Mentions(s.scope, at.Field(name)...)
	})
	if len(fields) == 0 {
		return
	}
	container := resource.Object(object(workload, at...))
	for _, v := range x.violations(p, s, asMain(s.schema, workload, container, fields)) {
		// What it only takes from the main container is among that one's violations.
		own := !v.Joint && slices.Contains(fields, v.Field[0]) && (v.Field[0] == "resources" || container.Get(v.Field...) != nil)
		if own || !slices.ContainsFunc(main, func(other catalog.Violation) bool { return reflect.DeepEqual(other, v) }) {
			x.violates(p, s, v, s.field(at.Field(v.Field...)), at.Field(v.Field...))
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
