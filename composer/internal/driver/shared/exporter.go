package shared

import (
	"fmt"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// exporter is ownerOf, for a claim of another namespace.
func exporter(v driver.View, n *driver.Node) (owner, []driver.Finding) {
	live, secrets, answered := v.Exported(n.Shared)
	if !answered {
		return owner{}, driver.Unanswered()
	}
	o, user := readOwner(v, n, live), graph.Qualified(v.Namespace(), v.Name())
	written := live.Map("spec", "infra", keyOf(n))
	published, stated := o.lists(user) && o.entry.Shared.Export != nil, has(written.Get("shareWith"), user)
	// An invalid claim keeps its last status, and must still be able to take something back.
	invalid := o.status.Phase == claim.Invalid
	if live.Terminating() || !stated && (!published || invalid) {
		return owner{}, []driver.Finding{notShared(v, n, user)}
	}
	waiting := []driver.Finding{driver.Waiting(reasonNotReady, "waits for "+n.Shared.Describe())}
	if !published {
		return owner{}, waiting
	}

	export := o.entry.Shared.Export
	given := graph.Export{Outputs: export.Outputs, Access: export.Access}
	if invalid {
		given = narrowed(given, written.Map("export"))
	}
	if why := n.Shared.Objection(o.entry.Shared.Type, given); why != "" {
		return owner{}, []driver.Finding{driver.Refusal(reasonNotShared, why)}
	}
	for _, name := range n.Shared.Needs.All() {
		if slices.Contains(export.ShortHosts, name) {
			return owner{}, []driver.Finding{driver.Refusal(reasonNotShared, fmt.Sprintf(
				"needs the output %q of %s, whose host would be another Service in this namespace; have its type give the host as <service>.<namespace>.svc", name, n.Shared.Describe()))}
		}
	}
	// Only a Secret that the owner composed for this claim: a status is no licence to read any other.
	i := slices.IndexFunc(secrets, func(s resource.Object) bool {
		return s.Ref().Name == export.Secret && s.Controller().Text("uid") == live.UID()
	})
	if i < 0 {
		return owner{}, waiting
	}
	o.secret, o.given = secrets[i], given
	return o, nil
}

// notShared is all that a claim which is not listed is told. It depends on nothing in the other namespace.
func notShared(v driver.View, n *driver.Node, user string) driver.Finding {
	remedy := "; that entry must exist, be ready, and list " + user + " in its shareWith"
	if len(v.Users(n)) > 0 {
		return driver.Refusal(reasonNotShared, "cannot use "+n.Shared.Describe()+remedy)
	}
	return driver.Waiting(reasonNotShared, "waits for "+n.Shared.Describe()+remedy)
}

func has(list any, item string) bool {
	items, _ := list.([]any)
	return slices.Contains(items, any(item))
}

// narrowed returns the part of an export that a claim's spec still names.
func narrowed(e graph.Export, written resource.Object) graph.Export {
	e.Outputs, e.Access = slices.Clone(e.Outputs), maps.Clone(e.Access)
	e.Outputs = slices.DeleteFunc(e.Outputs, func(name string) bool { return !has(written["outputs"], name) })
	maps.DeleteFunc(e.Access, func(level string, _ []string) bool { return !has(written["access"], level) })
	return e
}

// exported returns the outputs that the owner names, and those of the levels of access that the node has.
func (o owner) exported(n *driver.Node) driver.Outputs {
	export := o.entry.Shared.Export
	out := driver.Outputs{Values: map[string]driver.Value{}}
	for _, name := range (graph.Export{Outputs: o.given.Outputs, Access: n.Shared.Needs.Access}).All() {
		switch hidden, shown := driver.ReadSecretKey(o.secret, name), o.status.Outputs[keyOf(n)][name]; {
		case slices.Contains(export.ShortHosts, name):
		case hidden != nil:
			out.Values[name] = driver.Value{JSON: hidden, Sensitive: true, Salt: o.secret.UID()}
		case shown != nil:
			out.Values[name] = driver.Value{JSON: shown}
		}
	}
	for _, r := range export.Objects {
		out.Uses = append(out.Uses, driver.Use{ObjectRef: r, Namespace: n.Shared.Namespace})
	}
	return out
}
