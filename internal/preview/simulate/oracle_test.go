package simulate_test

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/composertest"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// An oracle checks the nine promises against what happens in a cluster.
type oracle struct {
	cluster *simulate.Cluster
	// stale says that the composer may read old objects, so a pass of long ago must count.
	stale bool

	before      []resource.Object
	everHealthy map[string]bool
	renderings  map[*graph.Node][]resource.Object
	// mayDestroy holds the objects for which Delete was the claim's last word that got through.
	mayDestroy map[string]bool
	// mayLeave holds the volumes whose removal from their store needed no approval, or got one.
	mayLeave map[string]bool
	// ownerWasHealthy says that the shared entry has been, at any revision.
	ownerWasHealthy bool
	// turning holds the two ends of each Usage that was dropped by a reconcile which then failed.
	// If that edge was reversed, nothing orders them until Crossplane has applied the new Usage.
	turning map[[2]string]bool
	// offered holds what each token was shown for, and granted what was approved.
	offered map[string]string
	granted map[string]bool
	// shown holds the plan that each token was shown with, by its Secret's UID, and read those that were approved.
	shown map[string]string
	read  map[string]bool
	// asks holds the generations of objects that were written while their entry was Manual or suspended.
	asks map[string]bool
	// lastRun holds each job's last Job.
	lastRun map[string]resource.Object
	// cleanedUp holds the Jobs that succeeded, and were then deleted by hand.
	cleanedUp []resource.Object
	// dropped holds the Jobs that the composer deleted. Each still counts while its receipt stays.
	dropped []resource.Object
}

func newOracle(c *simulate.Cluster, stale bool) *oracle {
	return &oracle{
		cluster: c, stale: stale, everHealthy: map[string]bool{}, renderings: map[*graph.Node][]resource.Object{}, mayDestroy: map[string]bool{},
		mayLeave: map[string]bool{}, shown: map[string]string{}, read: map[string]bool{}, asks: map[string]bool{},
		offered: map[string]string{}, granted: map[string]bool{}, lastRun: map[string]resource.Object{},
	}
}

func (o *oracle) approved(n claim.NodeStatus) {
	o.granted[o.offered[n.Approval]], o.read[o.shown[n.Approval]] = true, true
	for _, volume := range o.cluster.List(volumeKind) {
		if name := volume.Ref().Name; strings.Contains(n.Message, "deletes "+volumeKind+" "+name) {
			o.mayLeave[name] = true
		}
	}
}

func (o *oracle) retried(node string) { delete(o.lastRun, node) }
func (o *oracle) beforeReconcile()    { o.before = o.look() }

var serial = regexp.MustCompile(`"serial":\d+`)

// change identifies one release of some inputs at one source revision.
func change(terraform resource.Object, source string) string {
	return version(terraform) + serial.FindString(terraform.Annotation(claim.AnnotationRecord)) + source
}

// look returns every object, and notes the healthy. An edit can leave one healthy with no tick.
func (o *oracle) look() []resource.Object {
	all := o.cluster.List("")
	for _, live := range all {
		if (lastApplied(live) != "" || live.Ref().Kind == "NamespaceOffloading") && healthy(live) {
			o.everHealthy[version(live)] = true
			o.ownerWasHealthy = o.ownerWasHealthy || live.Ref().Kind == "Cache" && live.Label(claim.LabelClaim) == ownerName
		}
	}
	return all
}

func (o *oracle) afterTick(events []simulate.Event) error {
	all := o.look()
	for _, e := range events {
		if err := cmp.Or(o.dataStays(e), o.approvalCovers(e), o.outlivesUsers(e, all, 6)); err != nil {
			return err
		}
	}
	return nil
}

func (o *oracle) afterReconcile(r simulate.Reconciliation, events []simulate.Event, repeat bool) error {
	v := view{oracle: o, graph: r.Request.Graph, objects: o.before, memo: map[string]bool{}, widened: true}
	if o.stale {
		v.objects = slices.AppendSeq(slices.Clip(o.before), maps.Values(r.Request.Observed))
	}
	o.dropped = slices.DeleteFunc(o.dropped, func(job resource.Object) bool {
		return !slices.ContainsFunc(v.objects, func(seen resource.Object) bool { return seen.Ref().Name == job.Ref().Name+receiptSuffix })
	})
	v.objects = slices.Concat(v.objects, o.cleanedUp, o.dropped)
	all := o.cluster.List("")
	for _, e := range events {
		if err := cmp.Or(v.gated(e), v.held(e), o.outlivesUsers(e, all, 2), v.asksApproval(e), o.keepsRoles(e, all), v.verified(e), o.runsOnce(v.graph, e, all)); err != nil {
			return err
		}
	}
	o.remember(r, events)
	for _, e := range events {
		if e.Action == simulate.Deleted && e.Object.Ref().Kind == "Job" {
			o.dropped = append(o.dropped, simulate.With(e.Object, nil, "metadata", "deletionTimestamp"))
		}
		if err := cmp.Or(o.dataStays(e), v.removalIsAsked(e)); err != nil {
			return err
		}
	}
	if repeat && !reflect.DeepEqual(composertest.AdvanceLazily(r.Request), r.Response) {
		return errors.New("promise 4: the same request gave another response")
	}
	return cmp.Or(v.truthful(r.Response.Status), o.secretsStay(r, events), staysHome(r))
}

func (o *oracle) remember(r simulate.Reconciliation, events []simulate.Event) {
	for _, e := range events {
		if e.Action == simulate.Changed && e.Substantial() && !o.stale {
			delete(o.everHealthy, version(e.Before))
		}
	}
	for _, n := range r.Response.Status.Nodes {
		if _, known := o.offered[n.Approval]; n.Approval != "" && !known {
			for _, seen := range r.Request.Observed {
				if seen.Ref() == n.Object {
					o.offered[n.Approval] = change(seen, seen.Text("status", "lastPlannedRevision"))
					if n.Reason == claim.ReasonPlanPending {
						o.shown[n.Approval] = o.cluster.Get("Secret", tfplan.SecretName(seen)).UID()
					}
				}
			}
		}
	}
	if r.Request.Graph == nil {
		return
	}
	if r.Complete || o.turning == nil {
		o.turning = map[[2]string]bool{}
	}
	for _, e := range events {
		if !r.Complete && e.Action == simulate.Deleted && e.Object.Ref().Kind == "Usage" {
			o.turning[[2]string{e.Object.Text("spec", "by", "resourceRef", "name"), e.Object.Text("spec", "of", "resourceRef", "name")}] = true
		}
	}
	for _, n := range r.Request.Graph.Nodes {
		if n.Protection != nil {
			o.rememberProtection(n, r.Complete)
		}
	}
}

func (o *oracle) rememberProtection(n *graph.Node, complete bool) {
	var all []claim.ObjectRef
	for _, wanted := range n.Objects {
		if wanted.Role == graph.Main {
			all = append(all, wanted.Ref)
		}
	}
	for _, live := range o.before {
		if ref := live.Ref(); (ref.Kind == volumeKind || generated(live)) && strings.Contains(live.Annotation(claim.AnnotationRecord), `"node":"`+n.StableID+`"`) && !slices.Contains(all, ref) {
			all, o.mayLeave[ref.Name] = append(all, ref), o.mayLeave[ref.Name] || !n.Protection.Manual
		}
	}
	for _, ref := range all {
		// Nothing gets through to an object that is already being deleted.
		if n.Protection.Delete || complete && !o.cluster.Get(ref.Kind, ref.Name).Terminating() {
			o.mayDestroy[ref.Name] = n.Protection.Delete
		}
	}
}
