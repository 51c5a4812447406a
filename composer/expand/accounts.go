package expand

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// giveAccounts gives each workload what ties it to its role. The identity node keeps only the outputs that those quote.
func (x *expansion) giveAccounts(identity *entry, roles map[string]role) {
	accounts, all := identity.infra.instance.Accounts, identity.node.Outputs
	identity.node.Outputs, identity.node.Derived = map[string]graph.Output{}, nil
	for key := range accounts {
		if _, ok := roles[key]; !ok {
			x.blameCatalog(identity, fmt.Errorf("its identity has the account %q, which is not a key of #params.roles%s", key, hint(key, roles)))
		}
	}
	quote := func(text string) string {
		return mapRefs(text, func(r ref.Ref) ref.Ref { return x.identityOutput(identity, all, r) })
	}
	for _, user := range x.entries {
		r, key := x.roles[user], roleKey(user)
		switch {
		case r == nil:
		case accounts == nil: // The library is from before accounts, and its templates know the annotation.
			r.ID = quote(ref.Ref{Path: []string{selfRoot, rolesField, key}}.String())
		default:
			x.giveAccount(user, accounts[key], quote)
		}
	}
}

func (x *expansion) giveAccount(user *entry, account catalog.Account, quote func(string) string) {
	r, values := x.roles[user], []string{}
	r.Annotations, r.PodLabels = map[string]string{}, account.PodLabels
	for _, name := range sortedKeys(account.Annotations) {
		r.Annotations[name] = quote(account.Annotations[name])
		values = append(values, r.Annotations[name])
	}
	r.ID = strings.Join(values, ",")

	for name, value := range account.PodLabels {
		if own, ok := object(user.data, "labels")[name]; ok && own != value {
			x.problems.Add(user.path.Field("labels", name), "must be %q in environment %s, or the pods get no access; remove it", value, x.env.Name)
		}
	}
	if len(user.node.Peers) > 0 && !account.OnPeers {
		x.problems.Add(user.path.Field("access"), "works only on this cluster's nodes in environment %s, so the pods cannot run on a peer; make their placement Local", x.env.Name)
	}
	if len(account.Env) > 0 {
		env := map[string]any{}
		for name, text := range account.Env {
			env[name] = quote(text)
		}
		user.data = withCredentials(user.data, env)
	}
}

// identityOutput turns $(self.<output>) or $(self.<output>.<key>) into a reference to the identity node, and gives the node that output.
func (x *expansion) identityOutput(identity *entry, all map[string]graph.Output, r ref.Ref) ref.Ref {
	if r.Root() != selfRoot {
		return r
	}
	name := r.Path[1]
	out, ok := all[name]
	switch {
	case !ok:
		x.blameCatalog(identity, fmt.Errorf("an account of its identity quotes %s, which names no output%s", r, hint(name, all)))
	case len(r.Path) > 3 || len(r.Path) == 3 && out.Secret.Name == "":
		x.blameCatalog(identity, fmt.Errorf("an account of its identity quotes %s, and only a module's map has entries", r))
	case len(r.Path) == 3:
		// A job's run is named by a digest of its references, so those to roles keep the short form.
		out.Field = r.Path[2]
		name = strings.TrimPrefix(name+"_"+out.Field, rolesField+"_")
	}
	if other, taken := identity.node.Outputs[name]; taken && !reflect.DeepEqual(other, out) {
		x.blameCatalog(identity, fmt.Errorf("the accounts of its identity quote two outputs that would both be %q; rename one", name))
	}
	identity.node.Outputs[name] = out
	return ref.Ref{Path: []string{graph.Identity, name}, Filters: r.Filters}
}
