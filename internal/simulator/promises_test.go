package simulator_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/simulator"
)

// An oracle checks the nine promises against what happens in a cluster.
type oracle struct {
	cluster *simulator.Cluster
	// stale says that the composer may read old objects, so a pass of long ago must count.
	stale bool

	before      []resource.Object
	everHealthy map[string]bool
	renderings  map[*graph.Node][]resource.Object
	// mayDestroy holds the Terraform objects for which Delete was the claim's last word that got through.
	mayDestroy map[string]bool
	// turning holds the two ends of each Usage that the last reconcile of a valid claim dropped. If that edge was
	// reversed, nothing orders them until the next, and an invalid claim may change no object.
	turning map[[2]string]bool
	// offered holds what each token was shown for, and granted what was approved.
	offered map[string]string
	granted map[string]bool
	// made holds each state's last applied object.
	made map[string]resource.Object
	// lastRun holds each job's last Job.
	lastRun map[string]resource.Object
}

func newOracle(c *simulator.Cluster, stale bool) *oracle {
	return &oracle{
		cluster: c, stale: stale, everHealthy: map[string]bool{}, renderings: map[*graph.Node][]resource.Object{}, mayDestroy: map[string]bool{},
		offered: map[string]string{}, granted: map[string]bool{}, made: map[string]resource.Object{}, lastRun: map[string]resource.Object{},
	}
}

func (o *oracle) approved(token string) { o.granted[o.offered[token]] = true }
func (o *oracle) retried(node string)   { delete(o.lastRun, node) }
func (o *oracle) beforeReconcile()      { o.before = o.cluster.List("") }

var serial = regexp.MustCompile(`"serial":\d+`)

// change identifies one release of some inputs at one source revision.
func change(terraform resource.Object, source string) string {
	return version(terraform) + serial.FindString(terraform.Annotation(claim.AnnotationRecord)) + source
}

func (o *oracle) afterTick(events []simulator.Event) error {
	all := o.cluster.List("")
	for _, live := range all {
		if intent(live) != "" && healthy(live) {
			o.everHealthy[version(live)] = true
		}
	}
	for _, e := range events {
		if err := cmp.Or(o.dataStays(e), o.approvalCovers(e), o.outlivesUsers(e, all, 6)); err != nil {
			return err
		}
	}
	return nil
}

func (o *oracle) afterReconcile(r simulator.Reconciliation, events []simulator.Event, repeat bool) error {
	v := view{oracle: o, graph: r.Request.Graph, objects: o.before, memo: map[string]bool{}, widened: true}
	if o.stale {
		v.objects = slices.AppendSeq(slices.Clip(o.before), maps.Values(r.Request.Observed))
	}
	all := o.cluster.List("")
	for _, e := range events {
		if err := cmp.Or(v.gated(e), v.held(e), o.outlivesUsers(e, all, 2), v.asksApproval(e), o.keepsRoles(e, all), o.runsOnce(e, all)); err != nil {
			return err
		}
	}
	o.remember(r, events)
	if repeat && !reflect.DeepEqual(composer.Advance(r.Request), r.Response) {
		return errors.New("promise 4: the same request gave another response")
	}
	return cmp.Or(v.truthful(r.Response.Status), o.secretsStay(r, events), staysHome(r))
}

func (o *oracle) remember(r simulator.Reconciliation, events []simulator.Event) {
	for _, e := range events {
		if e.Action == simulator.Changed && e.Substantial() && !o.stale {
			delete(o.everHealthy, version(e.Before))
		}
	}
	for _, n := range r.Response.Status.Nodes {
		if _, known := o.offered[n.Approval]; n.Approval != "" && !known {
			for _, seen := range r.Request.Observed {
				if seen.Ref() == n.Object {
					o.offered[n.Approval] = change(seen, seen.Text("status", "lastPlannedRevision"))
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
		if e.Action == simulator.Deleted && e.Object.Ref().Kind == "Usage" {
			o.turning[[2]string{e.Object.Text("spec", "by", "resourceRef", "name"), e.Object.Text("spec", "of", "resourceRef", "name")}] = true
		}
	}
	for _, n := range r.Request.Graph.Nodes {
		i := slices.IndexFunc(n.Objects, func(obj graph.Object) bool { return obj.Role == graph.Main })
		if n.Data == nil {
			continue
		}
		// Nothing gets through to an object that is already being deleted.
		if main := n.Objects[i].Ref; n.Data.Delete || r.Complete && !o.cluster.Get(main.Kind, main.Name).Terminating() {
			o.mayDestroy[main.Name] = n.Data.Delete
		}
	}
}

func writes(e simulator.Event) bool {
	return e.Action == simulator.Created || e.Action == simulator.Changed
}

// gated is promise 1.
func (v view) gated(e simulator.Event) error {
	if !writes(e) || !e.Substantial() {
		return nil
	}
	if v.graph == nil || v.graph.Node(e.Node()) == nil || !v.open(v.graph.Node(e.Node())) {
		return fmt.Errorf("promise 1: %s was %s behind a closed gate", e.Object.Ref(), e.Action)
	}
	return nil
}

// held is promise 2.
func (v view) held(e simulator.Event) error {
	r := e.Object.Ref()
	if v.graph == nil && e.Action != simulator.Changed {
		return fmt.Errorf("promise 2: %s was %s for a bad claim", r, e.Action)
	}
	if e.Action == simulator.Deleted && r.Kind != "Usage" {
		for _, n := range v.graph.Nodes {
			if slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Ref == r }) && !v.rolledBack(n) {
				return fmt.Errorf("promise 2: %s was dropped while it is wanted", r)
			}
		}
	}
	if e.Action != simulator.Changed || v.graph != nil && v.graph.Node(e.Node()) != nil && v.open(v.graph.Node(e.Node())) {
		return nil
	}
	want := e.Before.Map("spec")
	if e.Object.Get("spec", "destroyResourcesOnDeletion") == false {
		want = simulator.With(want, false, "destroyResourcesOnDeletion")
	}
	if r.Kind == "Terraform" && e.Object.Get("spec", "approvePlan") == nil {
		want = simulator.With(want, nil, "approvePlan")
	}
	if !reflect.DeepEqual(want, e.Object.Map("spec")) {
		return fmt.Errorf("promise 2: the held %s changed", r)
	}
	return nil
}

// rolledBack allows a rollback to drop what only the failed version had.
func (v view) rolledBack(n *graph.Node) bool {
	return slices.ContainsFunc(v.cluster.Objects(claimName, n.ID), func(o resource.Object) bool {
		return strings.Contains(o.Annotation(claim.AnnotationRecord), `"failure"`)
	})
}

// outlivesUsers is promise 2 for an edit, and promise 6 for a teardown.
func (o *oracle) outlivesUsers(e simulator.Event, all []resource.Object, promise int) error {
	if e.Action != simulator.Deleted || promise == 6 && e.Object.Ref().Kind == "Secret" && !strings.Contains(e.Object.Ref().Name, "-inputs-") {
		return nil
	}
	if promise == 6 {
		all = append(slices.Clip(all), o.before...) // A pod's Secret goes at once, and told us what the pod uses.
		all = slices.DeleteFunc(all, func(live resource.Object) bool {
			return live.Ref().Kind != "Secret" && o.cluster.Get(live.Ref().Kind, live.Ref().Name) == nil
		})
	}
	for _, user := range all {
		reversed := promise == 6 && o.turning[[2]string{e.Object.Ref().Name, user.Ref().Name}]
		if uses(user, e.Object, all) && !reversed {
			return fmt.Errorf("promise %d: %s was deleted while %s uses it", promise, e.Object.Ref(), user.Ref())
		}
	}
	return nil
}

// keepsRoles is promise 2 for access: no Deployment loses the role that its pods have.
func (o *oracle) keepsRoles(e simulator.Event, all []resource.Object) error {
	if e.Action != simulator.Changed || e.Node() != graph.Identity {
		return nil
	}
	for _, user := range all {
		key := strings.TrimPrefix(user.Text("spec", "template", "metadata", "annotations", claim.Group+"/role"), "simulated-")
		if user.Ref().Kind == "Deployment" && roles(e.Before)[key] != nil && roles(e.Object)[key] == nil {
			return fmt.Errorf("promise 2: %s lost its role", user.Ref())
		}
	}
	return nil
}

// truthful is promise 3.
func (v view) truthful(s claim.Status) error {
	if (v.graph == nil) != (s.Phase == claim.Invalid) {
		return fmt.Errorf("promise 3: the phase is %s", s.Phase)
	}
	if v.graph == nil {
		return nil
	}
	if s.Phase != claim.Ready {
		if !slices.ContainsFunc(s.Nodes, func(n claim.NodeStatus) bool {
			return n.Phase != claim.Ready && strings.HasPrefix(n.Message, n.ID+" ") && strings.Contains(s.Message, n.Message)
		}) {
			return fmt.Errorf("promise 3: %q names no node that is in the way", s.Message)
		}
		return nil
	}
	v.memo, v.widened = map[string]bool{}, false
	for _, n := range v.graph.Nodes {
		if !v.passed(n) {
			return fmt.Errorf("promise 3: the claim is Ready, and %s is not", n.ID)
		}
	}
	return nil
}

// dataStays is promise 5.
func (o *oracle) dataStays(e simulator.Event) error {
	r, state := e.Object.Ref(), e.Object.Text("spec", "backendConfig", "secretSuffix")
	switch {
	case e.Action == simulator.Destroyed || e.Action == simulator.Gone && r.Kind == "NamespaceOffloading":
		if delete(o.made, state); !o.mayDestroy[r.Name] {
			return fmt.Errorf("promise 5: %s was destroyed without Delete", r)
		}
	case e.Action == simulator.Applied:
		last := o.made[state]
		o.made[state] = e.Object
		replaces := last != nil && (last.Text("spec", "path") != e.Object.Text("spec", "path") || !reflect.DeepEqual(variable(last, "cidr"), variable(e.Object, "cidr")))
		if replaces && e.Object.Text("spec", "approvePlan") == "auto" {
			return fmt.Errorf("promise 5: %s was replaced unasked", r)
		}
	}
	return nil
}

func variable(terraform resource.Object, name string) any {
	for _, v := range terraform.List("spec", "vars") {
		if v.Text("name") == name {
			return v["value"]
		}
	}
	return nil
}

// approvalCovers is promise 7, for what is applied.
func (o *oracle) approvalCovers(e simulator.Event) error {
	plan := e.Object.Text("spec", "approvePlan")
	if e.Action == simulator.Applied && plan != "auto" && !o.granted[change(e.Object, strings.TrimPrefix(plan, "plan-"))] {
		return fmt.Errorf("promise 7: %s applied a change that nobody approved", e.Object.Ref())
	}
	return nil
}

// asksApproval is promise 7, for what is sent.
func (v view) asksApproval(e simulator.Event) error {
	if !writes(e) || e.Object.Ref().Kind != "Terraform" || v.graph == nil || v.graph.Node(e.Node()) == nil || !v.graph.Node(e.Node()).Data.Manual {
		return nil
	}
	if e.Substantial() && e.Object.Text("spec", "approvePlan") == "auto" {
		return fmt.Errorf("promise 7: %s was sent a change to apply unasked", e.Object.Ref())
	}
	turnsOn := e.Object.Get("spec", "destroyResourcesOnDeletion") == true && e.Before.Get("spec", "destroyResourcesOnDeletion") != true
	if turnsOn && !slices.ContainsFunc(slices.Collect(maps.Keys(v.granted)), func(c string) bool { return strings.HasPrefix(c, version(e.Object)) }) {
		return fmt.Errorf("promise 7: Delete was turned on for %s unasked", e.Object.Ref())
	}
	return nil
}

// runsOnce checks that a job never runs twice at a time, nor again unchanged.
func (o *oracle) runsOnce(e simulator.Event, all []resource.Object) error {
	if e.Object.Ref().Kind != "Job" {
		return nil
	}
	if e.Action == simulator.Deleted && o.lastRun[e.Node()].UID() == e.Object.UID() {
		delete(o.lastRun, e.Node())
	}
	if e.Action != simulator.Created {
		return nil
	}
	for _, other := range all {
		if other.Ref().Kind == "Job" && other.Label(claim.LabelNode) == e.Node() && other.UID() != e.Object.UID() && other.Get("status", "conditions") == nil {
			return fmt.Errorf("%s started while %s runs", e.Object.Ref(), other.Ref())
		}
	}
	last := o.lastRun[e.Node()]
	o.lastRun[e.Node()] = e.Object
	if run := func(job resource.Object) string { return runDigest.FindString(job.Annotation(claim.AnnotationRecord)) }; last != nil &&
		run(last) == run(e.Object) && healthy(o.cluster.Get("Job", last.Ref().Name)) {
		return fmt.Errorf("%s ran again unchanged", e.Node())
	}
	return nil
}

var runDigest = regexp.MustCompile(`"run":"\w+"`)

// secretsStay is promise 8.
func (o *oracle) secretsStay(r simulator.Reconciliation, events []simulator.Event) error {
	var texts []string
	for _, n := range r.Response.Status.Nodes {
		texts = append(texts, n.Message)
	}
	for _, outputs := range r.Response.Status.Outputs {
		for _, value := range outputs {
			texts = append(texts, string(value))
		}
	}
	for _, e := range events {
		if !writes(e) {
			continue
		}
		if texts = append(texts, fmt.Sprint(e.Object["metadata"])); e.Object.Ref().Kind != "Secret" {
			texts = append(texts, fmt.Sprint(e.Object["spec"], e.Object["data"]))
		}
	}
	if i := slices.IndexFunc(texts, func(s string) bool { return strings.Contains(s, passwordMark) }); i >= 0 {
		return fmt.Errorf("promise 8: a password is in %s", texts[i])
	}
	if o.cluster.Get("NamespaceOffloading", "offloading") != nil && len(o.cluster.List("Terraform")) > 0 &&
		strings.Contains(fmt.Sprint(o.cluster.Get("VirtualNode", "peer")), "DenyList") {
		return errors.New("promise 8: Terraform and an offloading met under DenyList")
	}
	return nil
}

// staysHome is promise 9. The simulator itself refuses to take over a stranger's object.
func staysHome(r simulator.Reconciliation) error {
	for _, q := range r.Response.Queries {
		if q.Namespace != namespace && !q.Schema && !slices.Contains([]string{"Namespace", "Node", "VirtualNode", "ForeignCluster"}, q.Kind) {
			return fmt.Errorf("promise 9: it asked for %s", q.Key())
		}
	}
	for key, o := range r.Response.Desired {
		if o.Get("metadata", "namespace") != nil {
			return fmt.Errorf("promise 9: %s names a namespace", key)
		}
	}
	return nil
}
