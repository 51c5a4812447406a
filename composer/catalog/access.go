package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A role is the cloud identity of one workload.
type role struct {
	// ID refers to the identity node's output for it.
	ID             string `json:"id"`
	ServiceAccount string `json:"serviceAccount"`

	key string
}

func (x *expansion) roleOf(e *entry) *role {
	const maxKey = 40
	if e.pods == nil || len(e.pods.Access) == 0 {
		return nil
	}
	r := &role{key: strings.ReplaceAll(e.node.ID, ".", "-"), ServiceAccount: x.workloadName(e)}
	if len(r.key) > maxKey {
		r.key = digest.Name(r.key, digest.Of(8, e.node.ID), maxKey)
	}
	if e.section == jobsField {
		r.ServiceAccount += "-job"
	}
	r.ID = ref.Ref{Path: []string{graph.Identity, r.key}}.String()
	return r
}

// prepareIdentity adds the identity node, if any workload has access.
func (x *expansion) prepareIdentity() {
	i := slices.IndexFunc(x.entries, func(e *entry) bool { return x.roleOf(e) != nil })
	if i < 0 {
		return
	}
	first := x.entries[i]
	e := x.add(graph.Identity, graph.Identity, nil, nil, graph.Identity)
	// A role holds no data, and one left behind is a risk, so it always goes with the claim.
	e.infra = &infraEntry{typ: x.identity, Mode: "Manage", Approval: x.env.Floor.Approval, DeletionPolicy: "Delete", Timeout: "1h"}
	e.path = first.path.Field("access")
	if x.identity == nil {
		x.blameCatalog(e, errors.New("it has no workloads.identity, so it cannot grant access"))
	}
}

// expandIdentity gives the identity node one role for each workload with access.
func (x *expansion) expandIdentity() {
	e := x.byID[graph.Identity]
	if e == nil || e.broken {
		return
	}
	before := len(x.problems)
	roles := map[string]any{}
	for _, user := range x.entries {
		if r := x.roleOf(user); r != nil {
			roles[r.key] = map[string]any{"service_account": r.ServiceAccount, "statements": x.statements(e, user)}
		}
	}
	if e.broken = e.broken || len(x.problems) > before; e.broken {
		return
	}
	if x.instantiateFor(e, map[string]any{"roles": roles}, e.path); e.broken {
		return
	}
	if f := x.identity.params.Fields["roles"]; f != nil {
		e.node.Grants = f.Var
	}
	all := e.node.Outputs["roles"]
	e.node.Outputs = map[string]graph.Output{}
	for key := range roles {
		e.node.Outputs[key] = graph.Output{Secret: all.Secret, Field: key}
	}
}

// statements returns what a workload's access allows.
func (x *expansion) statements(identity, user *entry) []statement {
	var all []statement
	for _, key := range sortedKeys(user.pods.Access) {
		level, id := user.pods.Access[key], infraField+"."+key
		at := x.accessPath(user, key)
		from := x.byID[id]
		switch {
		case from == nil:
			x.problems.AddKey(at, "there is no entry %q under infra%s", key, hint(strings.TrimPrefix(key, infraField+"."), object(x.checked, infraField)))
		case from.infra.typ == nil && from.node.Borrowed != nil:
			x.problems.AddKey(at, "%s needs ref.type, which defines the levels of access", id)
		case from.broken || from.infra.typ == nil:
			identity.broken = true
		case len(from.infra.typ.access) == 0:
			x.problems.AddKey(at, "the type %s defines no levels of access; its outputs are all that a workload needs", from.infra.typ.name)
		case from.infra.typ.access[level] == nil:
			x.problems.Add(at, "the type %s has no level %q%s", from.infra.typ.name, level, hint(level, from.infra.typ.access))
		default:
			identity.need(id, at)
			for _, s := range from.infra.typ.access[level] {
				s.Resources = slices.Clone(s.Resources)
				for i, r := range s.Resources {
					s.Resources[i] = strings.ReplaceAll(r, "$(self.", "$("+id+".")
				}
				all = append(all, s)
			}
		}
	}
	return all
}

// accessPath returns where a grant is written: on the entry, or on the app that it inherits from.
func (x *expansion) accessPath(user *entry, key string) claim.Path {
	own := object(object(object(x.checked, user.section), user.key), "access")
	if _, ok := own[key]; ok || !user.pods.Inherit {
		return user.path.Field("access", key)
	}
	return specPath.Field(appField, "access", key)
}
