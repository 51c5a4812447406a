package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// inUseLabel is Crossplane's mark on an object that a Usage names. To drop such
// an object wedges the claim: the delete is denied, and nothing else is applied.
const inUseLabel = "crossplane.io/in-use"

// retire drops what is spare, and returns the Usages to send.
//
// A Usage does not order a removal that comes from an edit, since dropping one
// releases it at once. So that is staged here: a dependant is dropped and seen
// to be gone, then its Usage, and only then what it used.
func (p *pass) retire() map[string]usage {
	all := maps.Clone(p.leaving)
	maps.Copy(all, p.sent)
	objects := make([]*object, 0, len(all))
	byOrigin := map[string][]*object{}
	for _, key := range sortedKeys(all) {
		objects = append(objects, all[key])
		byOrigin[all[key].record.Node] = append(byOrigin[all[key].record.Node], all[key])
	}
	edges, unreleased := p.edges(objects), p.unreleasedWorkload()
	for _, origin := range sortedKeys(byOrigin) {
		if p.byOrigin[origin] == nil {
			p.removed = append(p.removed, p.remove(origin, byOrigin[origin], edges, unreleased))
		}
	}

	usages := p.wantedUsages(objects, byOrigin, edges)
	used := map[string]bool{}
	for _, u := range p.usages {
		used[keyOf(u.of)] = true
	}
	for _, o := range objects {
		if p.sent[o.key] == nil {
			p.watch(o)
			continue
		}
		if !o.spare {
			continue
		}
		// An object that takes time to go is first listed in a status that we have
		// read back. Otherwise one failed status write would lose sight of it.
		listed := !o.record.anchors() || slices.Contains(p.prior.Removing, o.ref)
		if p.watch(o); listed && o.composed && !used[o.key] && o.live.Label(inUseLabel) == "" {
			delete(p.sent, o.key)
		}
	}
	return usages
}

func (p *pass) watch(o *object) {
	if o.record.anchors() {
		p.removing = append(p.removing, o.ref)
	}
	// What another claim uses, or what fails to go, may stay for days.
	p.tidying = p.tidying || p.byOrigin[o.record.Node] != nil
}

// remove marks the objects of a node that left the graph as spare, once nothing
// needs them, and returns its status.
func (p *pass) remove(origin string, objects []*object, edges dag, unreleased string) claim.NodeStatus {
	main := cmp.Or(mainOf(objects), objects[0])
	id := cmp.Or(main.live.Label(claim.LabelNode), origin)
	if p.byID[id] != nil {
		id = origin
	}
	status := func(reason, message string) claim.NodeStatus {
		return claim.NodeStatus{ID: id, Phase: claim.Removing, Reason: reason, Message: id + " " + message, Object: standsFor(objects)}
	}
	data := cmp.Or(main.record.Data, &safeguards{Delete: true})
	isTerraform := health.Is(health.Terraform, main.ref)
	going := p.sent[main.key] == nil || main.live.Terminating()

	if successor := p.renamed[origin]; successor != "" {
		return status(claim.ReasonRenamed, "is kept, since "+successor+" would take its place")
	}
	if !data.Delete && !isTerraform && !going {
		return status(claim.ReasonRetained, "left the claim, but removing its "+main.ref.String()+
			" would delete data; put the entry back, and to remove it first set deletionPolicy: Delete")
	}
	var users []string
	for _, user := range sortedKeys(edges) {
		if slices.Contains(edges[user], origin) {
			users = append(users, user)
		}
	}
	if len(users) > 0 && !going {
		return status(claim.ReasonStillNeeded, "stays until "+strings.Join(users, ", ")+" no longer uses it")
	}
	if unreleased != "" && main.record.Role == graph.Main && main.record.Data == nil && !going {
		return status(claim.ReasonStillNeeded, "stays until "+unreleased+" has been released")
	}

	if i := slices.IndexFunc(objects, atWork); i >= 0 {
		return status(reasonRunActive, "stays until its run, "+objects[i].ref.String()+", has ended")
	}

	// What the pods and the runner use goes after they do.
	anchored := slices.ContainsFunc(objects, func(o *object) bool { return o.record.anchors() })
	for _, o := range objects {
		o.spare = o.record.anchors() || !anchored
	}
	if going && isTerraform {
		if why := p.destroyFailure(id, main); why != "" {
			return status(claim.ReasonDestroyFailed, why)
		}
	}
	switch user := p.foreignUser(main); {
	case user != "" && !going:
		return status("InUse", "stays until "+user+" no longer uses it")
	case isTerraform && data.Delete:
		return status("Destroying", "is being destroyed")
	case isTerraform:
		return status("Retaining", "is being removed; its state and what it made are retained")
	}
	return status("Deleting", "is being removed")
}

// unreleasedWorkload returns one that has not passed, if any. A removed workload
// stays for it: its old version may still hand that one work, or its new one be the
// same under another key. It cannot stay if its name is what the claim waits for.
func (p *pass) unreleasedWorkload() string {
	if slices.ContainsFunc(p.nodes, func(n *node) bool { return n.status.Reason == reasonNameInUse }) {
		return ""
	}
	for _, n := range p.nodes {
		if !n.open && n.Data == nil && slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Role == graph.Main }) {
			return n.ID
		}
	}
	return ""
}

// foreignUser names what holds a Usage on an object, apart from this claim.
func (p *pass) foreignUser(o *object) string {
	if o.live.Label(inUseLabel) == "" {
		return ""
	}
	all, _ := p.list(usageKind, nil)
	var users []string
	for _, live := range all {
		owner := live.Label(claim.LabelClaim)
		switch {
		case keyOf(readUsage(live).of) != o.key || owner == p.name:
		case owner != "":
			users = append(users, "the claim "+owner)
		default:
			users = append(users, live.Ref().String())
		}
	}
	slices.Sort(users)
	return strings.Join(slices.Compact(users), ", ")
}

// destroyFailure explains a Terraform object that cannot finish deleting. The
// controller clears the error each time that it tries again, so we keep it.
func (p *pass) destroyFailure(id string, o *object) string {
	ready := o.live.Condition("Ready")
	if ready.Text("status") == "False" && ready.Int("observedGeneration") == o.live.Generation() {
		// Which outputs are sensitive went with the node, so all count.
		if name := o.live.Text("spec", "writeOutputsToSecret", "name"); name != "" {
			outputs, _ := p.get(secretRef(name))
			for key := range outputs.Map("data") {
				if v, _ := outputs.SecretValue(key); !strings.HasSuffix(key, "__type") {
					p.secrets = append(p.secrets, v)
				}
			}
		}
		return "cannot be removed: " + p.oneLine(ready.Text("message"))
	}
	if prior := p.priorNodes[id]; prior.Reason == claim.ReasonDestroyFailed {
		return strings.TrimPrefix(prior.Message, id+" ")
	}
	return ""
}
