package expand

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The parameters of the identity. Its output of the roles' ids has the first name too.
const (
	rolesField  = "roles"
	grantsField = "grants"
)

// A role is an entry of the identity's #params.roles.
type role struct {
	ServiceAccount string  `json:"service_account"`
	Statements     []grant `json:"statements"`
}

// roleKey names a workload's role among those of the identity node.
func roleKey(e *entry) string {
	const maxKey = 40
	key := strings.ReplaceAll(e.node.ID, ".", "-")
	if len(key) > maxKey {
		return digest.Name(key, digest.Of(8, e.node.ID), maxKey)
	}
	return key
}

func (e *entry) hasAccess() bool { return e.pods != nil && len(e.pods.Access) > 0 }

// roleOf returns the cloud identity of a workload, or nil if it has no access.
func (x *expansion) roleOf(e *entry) *catalog.Role { return x.roles[e] }

// prepareIdentity adds the identity node, if any workload has access.
func (x *expansion) prepareIdentity() {
	i := slices.IndexFunc(x.entries, (*entry).hasAccess)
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

// expandIdentity gives the identity node one role for each workload with access, and each of those its account.
func (x *expansion) expandIdentity() {
	e := x.byID[graph.Identity]
	if e == nil {
		return
	}
	before, roles := len(x.problems), map[string]role{}
	x.roles = map[*entry]*catalog.Role{}
	for _, user := range x.entries {
		if !user.hasAccess() {
			continue
		}
		name := x.workloadName(user)
		if user.section == jobsField {
			name += "-job"
		}
		x.roles[user], roles[roleKey(user)] = &catalog.Role{ServiceAccount: name}, role{name, x.statements(e, user)}
		user.need(graph.Identity, user.path)
	}
	if e.broken = e.broken || len(x.problems) > before; e.broken {
		return
	}
	if x.instantiateFor(e, x.identityParams(roles), e.path); e.broken {
		return
	}
	x.giveAccounts(e, roles)
	switch inst := e.infra.instance; {
	case inst.Module != nil:
		if f := e.infra.typ.Params.Fields[rolesField]; f != nil {
			e.node.Grants = f.Var
		}
		if inst.Objects != nil && len(inst.Objects.Objects) > 0 {
			x.blameCatalog(e, errors.New("its identity has both a module and objects; give it one of the two"))
		}
	case inst.Objects != nil && len(inst.Objects.Objects) > 0:
		e.node.Kind = graph.Grants
		x.checkAdditive(e, roles)
	default:
		x.dropIdentity(e)
	}
}

func (x *expansion) identityParams(roles map[string]role) map[string]any {
	params := map[string]any{rolesField: roles}
	if x.catalog.Identity().Params.Fields[grantsField] != nil {
		params[grantsField] = x.flatten(roles)
	}
	return params
}

// dropIdentity takes away an identity that makes nothing. Its users wait for what it would have.
func (x *expansion) dropIdentity(identity *entry) {
	if len(identity.node.Outputs) > 0 {
		x.blameCatalog(identity, errors.New("its identity makes nothing, so its accounts cannot quote an output"))
		return
	}
	x.entries = slices.DeleteFunc(x.entries, func(e *entry) bool { return e == identity })
	delete(x.byID, graph.Identity)
	for _, e := range x.entries {
		delete(e.causes, graph.Identity)
		if e.hasAccess() {
			for key := range e.pods.Access {
				e.need(infraField+"."+key, x.accessPath(e, key))
			}
		}
	}
}

// tryIdentity evaluates the identity for other roles than the claim's, and reports nothing. It returns nil if that fails.
func (x *expansion) tryIdentity(e *entry, roles map[string]role) *catalog.Instance {
	trial, scratch := *x, *e
	trial.problems, scratch.node, scratch.infra = nil, new(*e.node), new(*e.infra)
	scratch.infra.instance = nil
	trial.instantiateFor(&scratch, x.identityParams(roles), e.path)
	return scratch.infra.instance
}

// identityRunsTerraform can be asked before the identity is expanded. In doubt it says yes.
func (x *expansion) identityRunsTerraform(e *entry) bool {
	if e.broken {
		return true
	}
	inst := x.tryIdentity(e, map[string]role{})
	return inst == nil || inst.Module != nil
}

// checkAdditive refuses objects that cannot hold the old grants beside the new ones, such as one with a policy in
// text, or one that is named by its place in a list. It finds them by what one more grant does to them.
func (x *expansion) checkAdditive(e *entry, roles map[string]role) {
	more := map[string]role{}
	for key, r := range roles {
		if len(r.Statements) > 0 && len(r.Statements[0].Resources) > 0 {
			other := r.Statements[0]
			other.Resources = []string{other.Resources[0] + "-other"}
			r.Statements = slices.Concat([]grant{other}, r.Statements)
		}
		more[key] = r
	}
	inst := x.tryIdentity(e, more)
	if inst == nil || inst.Objects == nil {
		return
	}
	for _, o := range e.infra.instance.Objects.Objects {
		i := slices.IndexFunc(inst.Objects.Objects, func(other graph.Object) bool { return other.Ref == o.Ref })
		if i < 0 {
			continue
		}
		if at := overwritten(contentOf(o), contentOf(inst.Objects.Objects[i]), nil); at != nil {
			x.blameCatalog(e, fmt.Errorf("another grant would overwrite %s of the identity's %s while pods still need it; "+
				"put grants in a list, or each in an object that is named by its key in #params.grants", at, o.Ref))
		}
	}
}

func contentOf(o graph.Object) (content map[string]any) {
	convert(ref.Value(o.Manifest), &content)
	for key, text := range o.Data {
		resource.Object(content).Set(text, "data", key)
	}
	return content
}

// overwritten returns the first place, outside any list, at which two values differ.
func overwritten(was, is any, at claim.Path) claim.Path {
	switch was := was.(type) {
	case []any:
	case map[string]any:
		fields, _ := is.(map[string]any)
		for _, name := range sortedKeys(was) {
			if found := overwritten(was[name], fields[name], at.Field(name)); found != nil {
				return found
			}
		}
	default:
		if is != nil && !reflect.DeepEqual(was, is) {
			return at
		}
	}
	return nil
}
