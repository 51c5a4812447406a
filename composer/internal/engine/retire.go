package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// refusedAnnotation is Crossplane's mark on an object whose deletion it has ever denied.
const refusedAnnotation = "usage.crossplane.io/deletion-attempt-with-policy"

// retire drops what is obsolete, and returns the Usages to send.
//
// A Usage does not order a removal that comes from an edit, since dropping one
// releases it at once. So that is staged here: a dependant is dropped and seen
// to be gone, then its Usage, and only then what it used.
func (r *reconciler) retire() map[string]usage {
	objects := make([]*driver.Object, 0, len(r.sent)+len(r.leaving))
	for _, o := range r.sent {
		objects = append(objects, o.Object)
	}
	for key, o := range r.leaving {
		if r.sent[key] == nil {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b *driver.Object) int { return strings.Compare(a.Key, b.Key) })
	byNode := make(map[string][]*driver.Object, len(r.nodes))
	for _, o := range objects {
		byNode[o.Record.Node] = append(byNode[o.Record.Node], o)
	}
	edges := r.edges(objects)
	for _, stableID := range sortedKeys(byNode) {
		if r.byStableID[stableID] == nil {
			r.removed = append(r.removed, r.remove(stableID, byNode[stableID], edges))
		}
	}

	usages := r.wantedUsages(objects, byNode, edges)
	for _, o := range objects {
		if r.sent[o.Key] == nil {
			r.watch(o)
			continue
		}
		if !r.sent[o.Key].obsolete {
			continue
		}
		// An object that takes time to go is first listed in a status that we have
		// read back. Otherwise one failed status write would lose sight of it.
		listed := !o.Record.Anchors() || slices.Contains(r.prior.Removing, o.Ref)
		if r.watch(o); r.drain(o) && listed && r.composed(o) && !r.inUse(o) {
			delete(r.sent, o.Key)
		}
	}
	return usages
}

func (r *reconciler) inUse(o *driver.Object) bool {
	return r.usageOf(o) || o.Live.Label(claim.LabelInUse) != "" && !r.labelLeftBehind(o)
}

// labelLeftBehind reports whether Crossplane's label has outlasted an object's Usages. It does when the last
// two go at once, as those of another claim's workloads do: each sees the other, and leaves the label to it.
// If we are wrong, Crossplane refuses the deletion and notes that on the object, which is then sent again.
func (v *view) labelLeftBehind(o *driver.Object) bool {
	if n := v.byStableID[o.Record.Node]; n != nil && !n.isShared() || o.Live.Annotation(refusedAnnotation) != "" {
		return false
	}
	usages, answered := v.usagesOn(o)
	return answered && len(usages) == 0
}

// usageOf reports whether one of the claim's Usages names an object.
func (r *reconciler) usageOf(o *driver.Object) bool {
	for _, u := range r.usages {
		if u.of.Name == o.Ref.Name && u.of.Namespace == "" && driver.Is(u.of.ObjectRef, o.Ref) {
			return true
		}
	}
	return false
}

func (r *reconciler) watch(o *driver.Object) {
	if o.Record.Anchors() {
		r.removing = append(r.removing, o.Ref)
	}
	// What another claim uses, or what fails to go, may stay for days.
	r.moving = r.moving || r.byStableID[o.Record.Node] != nil
}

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
	f := r.checkRemoval(stableID, main, objects, edges)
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
func (r *reconciler) checkRemoval(stableID string, main *driver.Object, objects []*driver.Object, edges dag) *driver.Finding {
	if successor := r.renamed[stableID]; successor != "" {
		return new(driver.Waiting(claim.ReasonRenamed, "is kept, since "+successor+" would take its place"))
	}
	if !r.going(main) {
		if retained(main) && r.kinds.of(main).Provisioner == nil {
			return new(driver.Waiting(claim.ReasonRetained, "left the claim, but removing its "+main.Ref.String()+
				" would delete data; put the entry back, and to remove it first set deletionPolicy: Delete"))
		}
		if users := edges.into(stableID); len(users) > 0 {
			return new(driver.Waiting(claim.ReasonStillNeeded, "stays until "+strings.Join(users, ", ")+" no longer uses it"))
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

// progressOfRemoval says how a node that may go is getting on.
func (r *reconciler) progressOfRemoval(id string, main *driver.Object) driver.Finding {
	if r.going(main) {
		if why := r.destroyFailure(id, main); why != "" {
			return driver.Waiting(claim.ReasonDestroyFailed, why)
		}
	}
	f := driver.Waiting("Deleting", "is being removed")
	switch user, prior := r.foreignUser(main), r.prior.Node(id); {
	case user != "" && !r.going(main):
		return driver.Waiting("InUse", "stays until "+user+" no longer uses it")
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

// usagesOn returns the Usages that name an object: all in this namespace, and those of claims in others.
func (v *view) usagesOn(o *driver.Object) (usages []resource.Object, answered bool) {
	here, listed := v.List(usageKind, nil)
	elsewhere, answered := v.ListCluster(usageKind, map[string]string{claim.LabelOfNamespace: v.namespace})
	return slices.DeleteFunc(slices.Concat(here, elsewhere), func(live resource.Object) bool {
		of := readUsage(live).of
		return driver.KeyOf(of.ObjectRef) != o.Key || of.Namespace != "" && of.Namespace != v.namespace
	}), listed && answered
}

// foreignUser names what holds a Usage on an object, apart from this claim.
func (v *view) foreignUser(o *driver.Object) string {
	if o.Live.Label(claim.LabelInUse) == "" {
		return ""
	}
	all, _ := v.usagesOn(o)
	var users []string
	for _, live := range all {
		switch owner := live.Label(claim.LabelClaim); {
		case owner == "":
			users = append(users, live.Ref().String())
		case live.Label(claim.LabelOfNamespace) != "":
			users = append(users, "the claim "+graph.Qualified(live.Text("metadata", "namespace"), owner))
		case owner != v.name:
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
