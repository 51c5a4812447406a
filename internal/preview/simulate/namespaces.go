package simulate

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Each namespace has its own objects, controllers and log. As in Crossplane,
// two things reach across: a query, and the `of` of a Usage.

// Neighbour returns a namespace of the same cluster, which is made if it is new.
func (c *Cluster) Neighbour(namespace string) *Cluster {
	if namespace == c.Namespace {
		return c
	}
	if c.namespaces == nil {
		c.namespaces = map[string]*Cluster{c.Namespace: c}
	}
	if c.namespaces[namespace] == nil {
		c.namespaces[namespace] = New(namespace)
		c.namespaces[namespace].namespaces, c.namespaces[namespace].Advance = c.namespaces, c.Advance
	}
	return c.namespaces[namespace]
}

// all returns the cluster's namespaces, by name.
func (c *Cluster) all() []*Cluster {
	if c.namespaces == nil {
		return []*Cluster{c}
	}
	return slices.SortedFunc(maps.Values(c.namespaces), func(a, b *Cluster) int { return strings.Compare(a.Namespace, b.Namespace) })
}

// answerAnywhere runs a query in the namespace that it names. Of the lists that name none, only
// that of Usages looks beyond this one: each namespace has its own copy of what is cluster-scoped.
func (c *Cluster) answerAnywhere(q resource.Query) []resource.Object {
	if q.Namespace == c.Namespace || q.Namespace == "" && (q.Kind != usageKind || q.Schema) {
		return c.answer(q)
	}
	var found []resource.Object
	for _, other := range c.all() {
		if q.Namespace == "" || q.Namespace == other.Namespace {
			for _, o := range other.answer(q) {
				found = append(found, With(o, other.Namespace, "metadata", "namespace"))
			}
		}
	}
	return found
}

// inUse returns the objects of this namespace that a Usage names, wherever that is.
func (c *Cluster) inUse() map[id]bool {
	used := map[id]bool{}
	for _, other := range c.all() {
		for _, u := range other.List(usageKind) {
			if of := u.Text("spec", "of", "resourceRef", "namespace"); of == c.Namespace || of == "" && other == c {
				used[side(u, "of")] = true
			}
		}
	}
	return used
}

// SettleAll settles the namespaces in turn until none moves, and returns the steps by namespace and claim.
func (c *Cluster) SettleAll(approve bool) (map[string]map[string][]Step, error) {
	all := c.all()
	steps, approved := map[string]map[string][]Step{}, map[string]map[string]bool{}
	for _, namespace := range all {
		steps[namespace.Namespace], approved[namespace.Namespace] = map[string][]Step{}, map[string]bool{}
	}
	// A namespace is at rest after its own turn, and stays so while no other moves.
	for turn, atRest := 0, 0; atRest < len(all); turn++ {
		if turn == maxRounds*len(all) {
			return steps, errors.New("the namespaces did not settle")
		}
		next := all[turn%len(all)]
		before := next.serial + len(next.Log)
		more, err := next.rounds(approve, approved[next.Namespace], true)
		for name, s := range more {
			steps[next.Namespace][name] = append(steps[next.Namespace][name], s...)
		}
		if err != nil {
			return steps, err
		}
		if atRest++; next.serial+len(next.Log) != before {
			atRest = 1
		}
	}
	return steps, nil
}

// standInFor returns the made-up owner of that name, which keeps its UID for all that it shares.
func (c *Cluster) standInFor(name string) resource.Object {
	if owner := c.Get(claim.Kind, name); owner != nil {
		return owner
	}
	return c.Put(newObject(claim.APIVersion, claim.Kind, name))
}

// export makes up the owner of an entry in this namespace, unless that is simulated. It gives a user all that it needs.
func (c *Cluster) export(user *graph.Graph, r graph.SharedRef) {
	if c.claims[r.Claim] != nil {
		return
	}
	owner := c.standInFor(r.Claim)
	status, key, qualified := claim.StatusOf(owner), strings.TrimPrefix(r.Node, "infra."), graph.Qualified(user.Namespace, user.Name)
	shared := status.Node(r.Node).Shared
	if shared == nil {
		shared = &claim.Shared{Open: true}
	}
	if shared.Export == nil {
		shared.Export = &claim.Export{Secret: r.Claim + "-" + key + "-" + MadeUp}
	}
	if r.Type != "" {
		shared.Type = r.Type
	}
	shared.With, shared.Export.Outputs = append(shared.With, qualified), append(shared.Export.Outputs, r.Needs.Outputs...)
	access := map[string][]string{}
	maps.Copy(access, shared.Export.Access)
	for level, quoted := range r.Needs.Access {
		access[level] = append(access[level], quoted...)
	}
	shared.Export.Access = access

	outputs := map[string]json.RawMessage{}
	maps.Copy(outputs, status.Outputs[key])
	for _, name := range r.Needs.All() {
		outputs[name] = placeholder(r.Claim+"-"+r.Node, name)
	}
	if status.Outputs == nil {
		status.Outputs = map[string]map[string]json.RawMessage{}
	}
	status.ObservedGeneration, status.Outputs[key] = owner.Generation(), outputs
	status.Nodes = append(slices.DeleteFunc(status.Nodes, func(s claim.NodeStatus) bool { return s.ID == r.Node }),
		claim.NodeStatus{ID: r.Node, Phase: claim.Ready, Passed: MadeUp, Shared: shared})
	c.Put(With(owner, status.Object(), "status"))

	secret := c.Get("Secret", shared.Export.Secret)
	if secret == nil {
		secret = newObject("v1", "Secret", shared.Export.Secret)
		secret.Set(map[string]any{claim.LabelClaim: r.Claim, claim.LabelNode: r.Node}, "metadata", "labels")
		secret.Set([]any{controlledBy(owner)}, "metadata", "ownerReferences")
	}
	c.Put(With(secret, "true", "metadata", "labels", graph.ExportLabel(qualified)))
}
