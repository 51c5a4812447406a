package expand

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// roleKey names a workload's role among those of the identity node.
func roleKey(e *entry) string {
	const maxKey = 40
	key := strings.ReplaceAll(e.node.ID, ".", "-")
	if len(key) > maxKey {
		return digest.Name(key, digest.Of(8, e.node.ID), maxKey)
	}
	return key
}

// roleOf returns the cloud identity of a workload, or nil if it has no access.
func (x *expansion) roleOf(e *entry) *catalog.Role {
	if e.pods == nil || len(e.pods.Access) == 0 {
		return nil
	}
	r := &catalog.Role{ID: ref.Ref{Path: []string{graph.Identity, roleKey(e)}}.String(), ServiceAccount: x.workloadName(e)}
	if e.section == jobsField {
		r.ServiceAccount += "-job"
	}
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
	e.infra = &infraEntry{typ: x.catalog.Identity(), Mode: "Manage", Approval: x.env.Floor.Approval, DeletionPolicy: "Delete", Timeout: "1h"}
	e.path = first.path.Field("access")
	if x.catalog.Identity() == nil {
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
			roles[roleKey(user)] = map[string]any{"service_account": r.ServiceAccount, "statements": x.statements(e, user)}
		}
	}
	if e.broken = e.broken || len(x.problems) > before; e.broken {
		return
	}
	if x.instantiateFor(e, map[string]any{"roles": roles}, e.path); e.broken {
		return
	}
	if f := x.catalog.Identity().Params.Fields["roles"]; f != nil {
		e.node.Grants = f.Var
	}
	all := e.node.Outputs["roles"]
	e.node.Outputs = map[string]graph.Output{}
	for key := range roles {
		e.node.Outputs[key] = graph.Output{Secret: all.Secret, Field: key}
	}
}

// A grant is a statement as the identity module takes it. Terraform drops an attribute that
// a variable does not declare, which would turn a Deny or a condition into a plain Allow.
// So such a statement has no actions, and a module that knows nothing of it fails to plan.
type grant struct {
	catalog.Statement
	GuardedActions []string `json:"guarded_actions,omitempty"`
}

func grantOf(s catalog.Statement) grant {
	g := grant{Statement: s}
	if s.Effect == "Deny" || len(s.Condition) > 0 {
		g.Actions, g.GuardedActions = nil, s.Actions
	}
	return g
}

// statements returns what a workload's access allows.
func (x *expansion) statements(identity, user *entry) []grant {
	var all []grant
	for _, key := range sortedKeys(user.pods.Access) {
		level, id := user.pods.Access[key], infraField+"."+key
		at := x.accessPath(user, key)
		from := x.byID[id]
		switch {
		case from == nil:
			x.problems.AddKey(at, "there is no entry %q under infra%s", key, hint(strings.TrimPrefix(key, infraField+"."), object(x.checked, infraField)))
		case from.infra.typ == nil && from.node.Kind.IsShared():
			x.problems.AddKey(at, "%s needs ref.type, which defines the levels of access", id)
		case from.broken || from.infra.typ == nil:
			identity.broken = true
		default:
			identity.need(id, at)
			for _, s := range x.level(from, level, at) {
				if needsRole(s) {
					s.Env = nil
					all = append(all, grantOf(onEntry(s, id)))
				}
			}
		}
	}
	return all
}

// level returns the statements of one level of access to an entry.
func (x *expansion) level(from *entry, level string, at claim.Path) []catalog.Statement {
	t := from.infra.typ
	access, err := x.accessOf(from)
	statements, ok := access[level]
	switch {
	case err != nil:
		x.problems = append(x.problems, claim.Problem{Path: at, InCatalog: true, Message: fmt.Sprintf("the access of the type %s %v", t.Name, err)})
	case len(access) == 0:
		x.problems.AddKey(at, "the type %s defines no levels of access; its outputs are all that a workload needs", t.Name)
	case !ok:
		x.problems.Add(at, "the type %s has no level %q%s", t.Name, level, hint(level, access))
	}
	return statements
}

func (x *expansion) accessOf(e *entry) (catalog.Access, error) {
	if in := e.infra; in.instance == nil {
		return x.catalog.SharedAccess(in.typ, in.Ref.Claim, x.claim.Namespace, x.env.Input("values"))
	}
	return e.infra.instance.Access, nil
}

// onEntry returns a copy of a statement in which $(self.<output>) is an output of the entry.
func onEntry(s catalog.Statement, id string) (out catalog.Statement) {
	convert(json.RawMessage(strings.ReplaceAll(string(ref.Marshal(s)), "$(self.", "$("+id+".")), &out)
	return out
}

// accessPath returns where a grant is written: on the entry, or on the app that it inherits from.
func (x *expansion) accessPath(user *entry, key string) claim.Path {
	own := object(x.checked, user.section, user.key, "access")
	if _, ok := own[key]; ok || !user.pods.Inherit {
		return user.path.Field("access", key)
	}
	return specPath.Field(appField, "access", key)
}
