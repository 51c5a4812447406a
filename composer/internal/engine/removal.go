package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// A removal is a node that has left the graph, and still has objects.
type removal struct {
	status claim.NodeStatus
	change change.Change
}

// remove marks the objects of a node that left the graph as obsolete, once nothing needs them.
func (r *reconciler) remove(stableID string, objects []*driver.Object, edges dag) removal {
	main := cmp.Or(driver.MainOf(objects), objects[0])
	if i := slices.IndexFunc(objects, retained); i >= 0 && !main.Record.OwnsData() {
		main = objects[i] // It is left from a time when the node held data.
	}
	id := cmp.Or(main.Live.Label(claim.LabelNode), stableID)
	if r.byID[id] != nil {
		id = stableID
	}
	r.markObsolete(slices.DeleteFunc(slices.Clone(objects), func(o *driver.Object) bool { return o.Record.Role != graph.Isolating }))
	c := r.removalOf(id, main, objects)
	f := r.checkRemoval(stableID, id, main, objects, edges)
	phase, token := claim.Removing, ""
	if s := r.awaitEntry(id, main); s != nil && (f == nil || f.Reason == s.Reason) {
		if f, token = &s.Finding, s.token; token != "" {
			phase, c.Approval = claim.AwaitingApproval, s.Message
		}
	}
	if c.Released = f == nil; c.Released {
		// What the pods and the runner use goes after they do.
		r.markObsolete(slices.DeleteFunc(slices.Clone(objects), func(o *driver.Object) bool { return !o.Record.Anchors() && anchors(objects) }))
		f = new(r.progressOfRemoval(id, main))
	}
	r.moving = r.moving || f.Brief
	return removal{claim.NodeStatus{ID: id, Phase: phase, Approval: token, Reason: f.Reason, Message: id + " " + f.Message, Object: standsFor(objects)}, c}
}

func retained(o *driver.Object) bool {
	return o.Record.OwnsData() && !o.Record.Protection.Delete
}

// removalOf is the change that takes a node away.
func (v *view) removalOf(id string, main *driver.Object, objects []*driver.Object) change.Change {
	c := change.Change{Node: id}
	for _, o := range objects {
		if !retained(main) || v.kinds.of(main).Provisioner != nil {
			c.Removed = append(c.Removed, o.Ref)
		}
		switch {
		case o.Record.Protection == nil || !holdsData(o) && o != main:
		case main.Record.Protection != nil && !main.Record.Protection.Delete:
			c.Retained = append(c.Retained, o.Ref)
		default:
			c.Destroyed = append(c.Destroyed, o.Ref)
		}
	}
	return c
}

// going reports whether it is too late to keep an object.
func (r *reconciler) going(o *driver.Object) bool {
	return r.sent[o.Key] == nil || o.Live.Terminating()
}

// checkRemoval returns why a removed node stays, or nil.
func (r *reconciler) checkRemoval(stableID, id string, main *driver.Object, objects []*driver.Object, edges dag) *driver.Finding {
	if successor := r.renamed[stableID]; successor != "" {
		return new(driver.Waiting(claim.ReasonRenamed, "is kept, since "+successor+" would take its place"))
	}
	if !r.going(main) {
		if retained(main) && r.kinds.of(main).Provisioner == nil {
			return new(driver.Waiting(claim.ReasonRetained, "left the claim, but removing its "+main.Ref.String()+
				" would delete data; put the entry back, and to remove it first set deletionPolicy: Delete"))
		}
		if users := edges.into(stableID); len(users) > 0 {
			return new(r.awaitUsers(stableID, id, users))
		}
		if successor := r.unreleasedServer(); successor != "" && main.Record.Role == graph.Main && !main.Record.OwnsData() && !r.makesWay(stableID) {
			return new(driver.Waiting(claim.ReasonStillNeeded, "stays until "+successor+" has been released"))
		}
		if r.turnsToRetain(main) {
			return &driver.Finding{Action: driver.Wait, Reason: "Retaining", Message: "stays until Retain is in force", Brief: true}
		}
		if controller := r.kinds.of(main).Provisioner; controller != nil && controller.Running(main.Live, r.view) {
			return &driver.Finding{Action: driver.Wait, Reason: claim.ReasonRunActive, Message: "stays until its run has ended", Brief: true}
		}
	}
	for _, o := range objects {
		if r.drain(o); r.busy(o) {
			wayOut := "; to stop that, delete it"
			if r.kinds.of(o).Schedules {
				wayOut = "; to stop that, delete the run"
			}
			return &driver.Finding{Action: driver.Wait, Reason: claim.ReasonRunActive, Message: "stays until the run of " + o.Ref.String() + " has ended" + wayOut, Brief: true}
		}
	}
	return nil
}

// awaitUsers says what still uses a removed node. No release takes a retained object away, so that needs a person.
func (r *reconciler) awaitUsers(stableID, id string, users []string) driver.Finding {
	for _, user := range users {
		for _, o := range r.byNode[user] {
			if o.Record.DependsOn(stableID) && r.leftOver(o) {
				return driver.Waiting(claim.ReasonInUse, "stays until "+o.Ref.String()+", which "+r.byStableID[user].ID+" keeps, is gone; delete that by hand, or put "+id+" back")
			}
		}
	}
	return driver.Waiting(claim.ReasonStillNeeded, "stays until "+strings.Join(users, ", ")+" no longer uses it")
}

// progressOfRemoval says how a node that may go is getting on.
func (r *reconciler) progressOfRemoval(id string, main *driver.Object) driver.Finding {
	if r.going(main) {
		if why := r.destroyFailure(id, main); why != "" {
			return driver.Waiting(claim.ReasonDestroyFailed, why)
		}
	}
	f := driver.Waiting("Deleting", "is being removed")
	switch user, prior := r.foreignUser(main), r.prior.Node(id); {
	case user != "":
		return driver.Waiting(claim.ReasonInUse, "stays until "+user+" no longer uses it")
	case !main.Record.Anchors() && (prior.Reason == "Retaining" || prior.Reason == "Destroying"):
		f = driver.Waiting(prior.Reason, strings.TrimPrefix(prior.Message, id+" ")) // Only its inputs are left, which is no news.
	case r.kinds.of(main).Provisioner == nil:
	case retained(main):
		f = driver.Waiting("Retaining", "is being removed; its state and what it made are retained")
	default:
		f = driver.Waiting("Destroying", "is being destroyed")
	}
	f.Brief = true
	return f
}

// unreleasedServer returns a node that serves, holds no data and has not passed, if any. A removed
// one stays for it: its old version may still hand that one work, or its new one be the
// same under another key. It cannot stay if its name is what the claim waits for.
func (r *reconciler) unreleasedServer() string {
	if slices.ContainsFunc(r.nodes, func(n *node) bool { return n.status.Reason == driver.ReasonNameInUse }) {
		return ""
	}
	for _, n := range r.nodes {
		if (!n.open || n.revocable) && !n.OwnsData() && n.Main().Name != "" {
			return n.ID
		}
	}
	return ""
}

// foreignUser names what keeps an object by a Usage, apart from this claim.
func (r *reconciler) foreignUser(o *driver.Object) string {
	if r.going(o) || !mayBeUsed(o) {
		return ""
	}
	all, _ := r.usagesOn(o)
	var users []string
	for _, live := range all {
		switch owner := live.Label(claim.LabelClaim); {
		case owner == "":
			users = append(users, live.Ref().String())
		case live.Label(claim.LabelOfNamespace) != "":
			users = append(users, "the claim "+graph.Qualified(live.Text("metadata", "namespace"), owner))
		case owner != r.name:
			users = append(users, "the claim "+owner)
		}
	}
	slices.Sort(users)
	return few(slices.Compact(users))
}

// destroyFailure explains an object whose controller cannot finish deleting it.
// A controller clears the error each time that it tries again, so we keep it.
func (v *view) destroyFailure(id string, o *driver.Object) string {
	controller := v.kinds.of(o).Provisioner
	if controller == nil {
		return ""
	}
	if text, sensitive := controller.DestroyError(v, o); text != "" {
		for _, value := range sensitive {
			v.secrets.all.Add(value)
		}
		return "cannot be removed: " + v.oneLine(text)
	}
	if prior := v.prior.Node(id); prior.Reason == claim.ReasonDestroyFailed {
		return strings.TrimPrefix(prior.Message, id+" ")
	}
	return ""
}
