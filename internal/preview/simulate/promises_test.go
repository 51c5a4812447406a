package simulate_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// removalIsAsked is promise 7 for a volume that leaves a store which stays.
func (v view) removalIsAsked(e simulate.Event) error {
	r := e.Object.Ref()
	if r.Kind != volumeKind {
		return nil
	}
	if e.Action == simulate.Created {
		delete(v.mayLeave, r.Name)
	}
	if e.Action != simulate.Deleted {
		return nil
	}
	n := v.graph.Node(e.Node())
	if n != nil && n.Protection != nil && strings.Contains(e.Object.Annotation(claim.AnnotationRecord), `"node":"`+n.StableID+`"`) && (n.Protection.Suspend || !v.mayLeave[r.Name]) {
		return fmt.Errorf("promise 7: %s was deleted unasked", r)
	}
	return nil
}

func writes(e simulate.Event) bool {
	return e.Action == simulate.Created || e.Action == simulate.Changed
}

// gated is promise 1.
func (v view) gated(e simulate.Event) error {
	if pins := e.Action == simulate.Created && simulate.IsPin(e.Object); !pins && (!writes(e) || !e.Substantial()) {
		return nil
	}
	if v.graph == nil || v.graph.Node(e.Node()) == nil || !v.open(v.graph.Node(e.Node())) {
		return fmt.Errorf("promise 1: %s was %s behind a closed gate", e.Object.Ref(), e.Action)
	}
	return nil
}

// held is promise 2.
func (v view) held(e simulate.Event) error {
	r := e.Object.Ref()
	if v.graph == nil && e.Action != simulate.Changed {
		return fmt.Errorf("promise 2: %s was %s for a bad claim", r, e.Action)
	}
	if e.Action == simulate.Deleted && r.Kind != "Usage" {
		for _, n := range v.graph.Nodes {
			if slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Ref == r }) && !v.rolledBack(n) {
				return fmt.Errorf("promise 2: %s was dropped while it is wanted", r)
			}
		}
	}
	if e.Action != simulate.Changed || v.graph != nil && v.graph.Node(e.Node()) != nil && v.open(v.graph.Node(e.Node())) {
		return nil
	}
	want := e.Before.Map("spec")
	if r.Kind == "Terraform" && e.Object.Get("spec", "approvePlan") == nil {
		if want["approvePlan"] == "auto" && strings.Contains(e.Before.Annotation(claim.AnnotationRecord), `"delete":true`) {
			want = simulate.With(want, true, "destroyResourcesOnDeletion") // It was off only for the fuse.
		}
		for _, field := range []string{"approvePlan", "webhooks", "fileMappings"} { // No entry here has files of its own.
			want = simulate.With(want, nil, field)
		}
	}
	if e.Object.Get("spec", "destroyResourcesOnDeletion") == false {
		want = simulate.With(want, false, "destroyResourcesOnDeletion")
	}
	if r.Kind == "CronJob" && v.graph != nil && v.graph.Node(e.Node()) == nil && e.Object.Get("spec", "suspend") == true {
		want = simulate.With(want, true, "suspend")
	}
	if patches := e.Object.Get("spec", "patches"); r.Kind == "Kustomization" && patches != nil { // Retain gets through.
		want = simulate.With(simulate.With(want, patches, "patches"), e.Object.Get("spec", "deletionPolicy"), "deletionPolicy")
	}
	if !reflect.DeepEqual(want, e.Object.Map("spec")) {
		return fmt.Errorf("promise 2: the held %s changed", r)
	}
	return nil
}

// verified checks that new pods replace the old only after a run has succeeded against the last canary step.
func (v view) verified(e simulate.Event) error {
	if v.stale || e.Action != simulate.Changed || !e.Restarts() || e.Object.Ref().Name != claimName || v.graph == nil {
		return nil
	}
	app := v.graph.Node(graph.App)
	if v.rolledBack(app) || strings.Contains(e.Before.Annotation(claim.AnnotationRecord), `"failure"`) {
		return nil
	}
	for _, id := range app.CanaryVerifiers {
		succeeded := func(o resource.Object) bool {
			return o.Label(claim.LabelNode) == id && o.Ref().Kind == "Job" && healthy(o)
		}
		began := func(o resource.Object) bool {
			record := o.Annotation(claim.AnnotationRecord)
			return o.Label(claim.LabelNode) == app.ID && !strings.Contains(record, `"stage"`) && serial.FindString(record) == serial.FindString(e.Object.Annotation(claim.AnnotationRecord))
		}
		if !slices.ContainsFunc(v.objects, succeeded) && !slices.ContainsFunc(v.objects, began) {
			return fmt.Errorf("promise 1: %s got new pods that %s has not verified", e.Object.Ref(), id)
		}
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
func (o *oracle) outlivesUsers(e simulate.Event, all []resource.Object, promise int) error {
	if e.Action != simulate.Deleted || promise == 6 && e.Object.Ref().Kind == "Secret" && !strings.Contains(e.Object.Ref().Name, "-inputs-") {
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
func (o *oracle) keepsRoles(e simulate.Event, all []resource.Object) error {
	if e.Action != simulate.Changed || e.Node() != graph.Identity {
		return nil
	}
	for _, user := range all {
		key := strings.TrimPrefix(user.Text("spec", "template", "metadata", "annotations", claim.Group+"/role"), "simulated-")
		if (user.Ref().Kind == "Deployment" || user.Ref().Kind == "StatefulSet") && roles(e.Before)[key] != nil && roles(e.Object)[key] == nil {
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
	v.memo, v.widened = map[string]bool{}, len(s.Removing) > 0
	for _, n := range v.graph.Nodes {
		if !v.passed(n) {
			return fmt.Errorf("promise 3: the claim is Ready, and %s is not", n.ID)
		}
	}
	return nil
}

// dataStays is promise 5.
func (o *oracle) dataStays(e simulate.Event) error {
	r := e.Object.Ref()
	switch {
	case e.Action == simulate.Destroyed || e.Action == simulate.Gone && (generated(e.Object) || slices.Contains([]string{"NamespaceOffloading", volumeKind, "Cache"}, r.Kind)):
		if !o.mayDestroy[r.Name] {
			return fmt.Errorf("promise 5: %s was destroyed without Delete", r)
		}
	case e.Action == simulate.Applied && e.LostData && !o.read[e.Plan]:
		return fmt.Errorf("promise 5: %s lost data by a plan that nobody approved", r)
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
func (o *oracle) approvalCovers(e simulate.Event) error {
	if e.Action == simulate.Applied && o.asks[e.Object.Ref().Name+strconv.FormatInt(e.Object.Generation(), 10)] && !o.read[e.Plan] {
		return fmt.Errorf("promise 7: %s applied a change that nobody approved", e.Object.Ref())
	}
	return nil
}

// asksApproval is promise 7, for what is sent.
func (v view) asksApproval(e simulate.Event) error {
	if !writes(e) || e.Object.Ref().Kind != "Terraform" {
		return nil
	}
	if e.Object.Text("spec", "approvePlan") == "auto" && (e.Substantial() || e.Object.Get("spec", "webhooks") == nil && e.Object.Get("spec", "fileMappings") == nil) {
		return fmt.Errorf("promise 7: %s may apply a plan that was not read", e.Object.Ref())
	}
	if v.graph == nil || v.graph.Node(e.Node()) == nil || v.graph.Node(e.Node()).Kind != graph.Terraform {
		return nil
	}
	p := v.graph.Node(e.Node()).Protection
	if v.asks[e.Object.Ref().Name+strconv.FormatInt(e.Object.Generation(), 10)] = p.Manual || p.Suspend; !p.Manual {
		return nil
	}
	const deletes = `"delete":true`
	turnsOn := strings.Contains(e.Object.Annotation(claim.AnnotationRecord), deletes) && !strings.Contains(e.Before.Annotation(claim.AnnotationRecord), deletes)
	if turnsOn && !slices.ContainsFunc(slices.Collect(maps.Keys(v.granted)), func(c string) bool { return strings.HasPrefix(c, version(e.Object)) }) {
		return fmt.Errorf("promise 7: Delete was turned on for %s unasked", e.Object.Ref())
	}
	return nil
}

// runsOnce checks that a job never runs twice at a time, nor again unchanged.
func (o *oracle) runsOnce(g *graph.Graph, e simulate.Event, all []resource.Object) error {
	if last := o.lastRun[e.Node()]; e.Action == simulate.Deleted && e.Object.Ref().Name == last.Ref().Name+receiptSuffix {
		delete(o.lastRun, e.Node())
	}
	if e.Object.Ref().Kind != "Job" {
		return nil
	}
	if e.Action == simulate.Deleted && o.lastRun[e.Node()].UID() == e.Object.UID() {
		delete(o.lastRun, e.Node())
	}
	if e.Action != simulate.Created || e.Object.Get("spec", "suspend") == true {
		return nil
	}
	for _, other := range all {
		id := other.Label(claim.LabelNode)
		same := id == e.Node() || !o.stale && g.Node(id) == nil // It may have been renamed.
		if other.Ref().Kind == "Job" && same && other.UID() != e.Object.UID() && other.Get("status", "conditions") == nil && other.Get("spec", "suspend") == nil {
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

const receiptSuffix = "-succeeded"

var runDigest = regexp.MustCompile(`"run":"\w+"`)

// secretsStay is promise 8.
func (o *oracle) secretsStay(r simulate.Reconciliation, events []simulate.Event) error {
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
		if texts = appendTexts(texts, e.Object["metadata"]); e.Object.Ref().Kind != "Secret" {
			texts = appendTexts(appendTexts(texts, e.Object["spec"]), e.Object["data"])
		}
	}
	passwords := []string{passwordMark}
	for _, secret := range o.cluster.List("Secret") {
		if value, _ := secret.SecretValue("value"); generated(secret) {
			passwords = append(passwords, value)
		}
	}
	for _, password := range passwords {
		if i := slices.IndexFunc(texts, func(s string) bool { return strings.Contains(s, password) }); i >= 0 {
			return fmt.Errorf("promise 8: a password is in %s", texts[i])
		}
	}
	if o.cluster.Get("NamespaceOffloading", "offloading") != nil && len(o.cluster.List("Terraform")) > 0 &&
		mentions(object(o.cluster.Get("VirtualNode", "peer")), "DenyList") {
		return errors.New("promise 8: Terraform and an offloading met under DenyList")
	}
	return nil
}

// appendTexts adds every key and string that is in a value.
func appendTexts(texts []string, value any) []string {
	switch v := value.(type) {
	case nil, bool, float64:
	case string:
		texts = append(texts, v)
	case object:
		for key, item := range v {
			texts = appendTexts(append(texts, key), item)
		}
	case []any:
		for _, item := range v {
			texts = appendTexts(texts, item)
		}
	default:
		texts = append(texts, fmt.Sprint(v))
	}
	return texts
}

func mentions(value any, word string) bool {
	return slices.ContainsFunc(appendTexts(nil, value), func(text string) bool { return strings.Contains(text, word) })
}

// staysHome is promise 9. The simulator itself refuses to take over a stranger's object.
func staysHome(r simulate.Reconciliation) error {
	for _, q := range r.Response.Queries {
		ofOurs := q.Kind == "Usage" && q.Labels[claim.LabelOfNamespace] == namespace
		kubelets := q.Key() == "apps/v1/Deployment:/?offloading.liqo.io/component=virtual-kubelet"
		if q.Namespace != namespace && !q.Schema && !ofOurs && !kubelets && !slices.Contains([]string{"Namespace", "Node", "VirtualNode", "ForeignCluster", "StorageClass"}, q.Kind) {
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
