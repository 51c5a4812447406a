package expand

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A grant is a statement as the identity module takes it. Terraform drops an attribute that
// a variable does not declare, which would turn a Deny or a condition into a plain Allow.
// So such a statement has no actions and no role, and a module that knows nothing of it fails to plan.
type grant struct {
	catalog.Statement
	GuardedActions []string `json:"guarded_actions,omitempty"`
	GuardedRole    string   `json:"guarded_role,omitempty"`
}

func grantOf(s catalog.Statement) grant {
	g := grant{Statement: s}
	if s.Effect == "Deny" || len(s.Condition) > 0 {
		g.Actions, g.GuardedActions = nil, s.Actions
		g.Role, g.GuardedRole = "", s.Role
	}
	return g
}

// A flatGrant is an entry of the identity's #params.grants.
type flatGrant struct {
	grant
	Workload       string `json:"workload"`
	ServiceAccount string `json:"service_account"`
}

// flatten returns a grant for each workload, statement and resource. Its key follows
// the entry that it is on, so a ref to another entry is another grant, and a moved key is not.
func (x *expansion) flatten(roles map[string]role) map[string]flatGrant {
	all := map[string]flatGrant{}
	for key, r := range roles {
		for _, s := range r.Statements {
			for _, resource := range s.Resources {
				g := flatGrant{s, key, r.ServiceAccount}
				g.Resources = []string{resource}
				stable := mapRefs(string(ref.Marshal(g)), func(r ref.Ref) ref.Ref {
					if id, _ := r.Output(); x.byID[id] != nil {
						return x.byStableID(r)
					}
					return r
				})
				all[digest.Of(10, stable)] = g
			}
		}
	}
	return all
}

// mapRefs returns text with each of its references replaced.
func mapRefs(text string, replace func(ref.Ref) ref.Ref) string {
	var out ref.Builder
	for _, part := range ref.Parse(text) {
		if part.Ref != nil {
			part.Ref = new(replace(*part.Ref))
		}
		out.Add(part)
	}
	return out.Take().String()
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
		return x.catalog.SharedAccess(in.typ, in.Ref.Claim, cmp.Or(e.node.Shared.Namespace, x.claim.Namespace), x.env.Input("values"))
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
