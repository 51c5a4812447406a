package simulate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

const usageKind = "Usage"

// controllers holds the stand-in for each kind that takes time. Each returns
// the object's next status.
var controllers = map[string]func(c *Cluster, o resource.Object) resource.Object{
	terraformKind:         (*Cluster).terraform,
	"Deployment":          (*Cluster).deployment,
	"StatefulSet":         (*Cluster).deployment,
	volumeKind:            (*Cluster).volume,
	"Job":                 (*Cluster).job,
	"CronJob":             (*Cluster).other,
	"Kustomization":       (*Cluster).kustomization,
	"NamespaceOffloading": (*Cluster).offloading,
}

// Tick moves the controllers one step, and reports whether anything changed.
// If only is not nil, it picks the objects that move.
func (c *Cluster) Tick(only func(resource.Object) bool) bool {
	before := c.serial + len(c.Log)
	c.used = c.inUse()
	for _, o := range c.List("") {
		if o = c.objects[idOf(o.Ref())]; o != nil && (only == nil || only(o)) {
			c.tick(c.protect(o))
		}
	}
	return c.serial+len(c.Log) != before
}

func (c *Cluster) tick(o resource.Object) {
	r := o.Ref()
	if c.collect(o) {
		return
	}
	control := controllers[r.Kind]
	switch given, ok := c.Controllers[r.Kind]; {
	case o.Terminating() && r.Kind != terraformKind:
		c.remove(o)
		return
	case IsPin(o):
		control = (*Cluster).fetch
	case ok && given == nil:
		return
	case ok:
		control = func(_ *Cluster, o resource.Object) resource.Object { return given(o) }
	case control == nil && (o.Get("spec") == nil || o.Label(claim.LabelClaim) == "" || r.Kind == usageKind):
		return
	case control == nil:
		control = (*Cluster).other
	}
	if status := control(c, o); status != nil && !plain.EqualMaps(status, o.Map("status")) {
		c.Put(With(o, map[string]any(status), "status"))
	}
}

func side(usage resource.Object, name string) id {
	return id{usage.Text("spec", name, "kind"), usage.Text("spec", name, "resourceRef", "name")}
}

// protect is the Usage controller: it keeps the in-use label on what a Usage names.
func (c *Cluster) protect(o resource.Object) resource.Object {
	var label any
	if c.used[idOf(o.Ref())] {
		label = "true"
	}
	if label == o.Get("metadata", "labels", claim.LabelInUse) {
		return o
	}
	return c.Put(With(o, label, "metadata", "labels", claim.LabelInUse))
}

// collect is the garbage collector. It reports whether it deleted the object.
func (c *Cluster) collect(o resource.Object) bool {
	owners := o.List("metadata", "ownerReferences")
	alive := slices.DeleteFunc(slices.Clone(owners), func(owner resource.Object) bool {
		return c.Get(owner.Text("kind"), owner.Text("name")).UID() != owner.Text("uid")
	})
	switch {
	case len(alive) == len(owners) || o.Terminating():
		return false
	case len(alive) > 0:
		c.Put(With(o, []any{map[string]any(alive[0])}, "metadata", "ownerReferences"))
		return true
	case o.Ref().Kind == usageKind && c.objects[side(o, "by")] != nil:
		return false // Its finalizer waits for its user.
	case c.used[idOf(o.Ref())]:
		return false
	}
	return c.Delete(o.Ref().Kind, o.Ref().Name)
}

func condition(o resource.Object, conditionType, status, reason, message string) map[string]any {
	return map[string]any{"type": conditionType, "status": status, "reason": reason, "message": message, "observedGeneration": float64(o.Generation())}
}

const simulatedFailure = "simulated failure"

func (c *Cluster) deployment(o resource.Object) resource.Object {
	want := o.Get("spec", "replicas")
	status := resource.Object{"observedGeneration": float64(o.Generation()), "replicas": want, "updatedReplicas": want, "availableReplicas": want}
	pods := c.describePods(o)
	status["pods"] = pods
	switch {
	case o.Text("status", "pods") != pods:
		status["availableReplicas"] = float64(0)
	case c.fails(o) || !c.mounts(o.Map("spec", "template")):
		status["availableReplicas"] = float64(0)
		if c.fails(o) {
			status["conditions"] = []any{condition(o, "Progressing", "False", "ProgressDeadlineExceeded", simulatedFailure)}
		}
	}
	return status
}

// A description is the text for the pods of a spec.
type description struct {
	spec resource.Object
	pods string
}

// describePods returns a workload's template and replicas as text. Every tick asks, and few find another spec.
func (c *Cluster) describePods(o resource.Object) string {
	key, spec := idOf(o.Ref()), o.Map("spec")
	d, known := c.described[key]
	if !known || !plain.EqualMaps(d.spec, spec) {
		d.pods = fmt.Sprint(spec["template"], spec["replicas"])
	}
	c.described[key] = description{spec, d.pods}
	return d.pods
}

// mounts reports whether the composed Secrets that a pod's containers need exist.
func (c *Cluster) mounts(pod resource.Object) bool {
	for _, container := range pod.List("spec", "containers") {
		for _, e := range container.List("env") {
			name := e.Text("valueFrom", "secretKeyRef", "name")
			if composedSecret.MatchString(name) && c.Get("Secret", name) == nil {
				return false
			}
		}
	}
	return true
}

var composedSecret = regexp.MustCompile(`-env-[0-9a-f]{10}$`)

func (c *Cluster) job(o resource.Object) resource.Object {
	switch {
	case o.Get("status", "conditions") != nil || o.Get("spec", "suspend") == true:
		return nil
	case !c.mounts(o.Map("spec", "template")):
		return resource.Object{"active": float64(1), "ready": float64(0)}
	case o.Int("status", "ready") == 0:
		return resource.Object{"active": float64(1), "ready": float64(1)}
	case c.fails(o):
		return resource.Object{"conditions": []any{condition(o, "Failed", "True", "BackoffLimitExceeded", simulatedFailure)}}
	}
	return resource.Object{"conditions": []any{condition(o, "Complete", "True", "", "")}}
}

func (c *Cluster) kustomization(o resource.Object) resource.Object {
	ready := condition(o, "Ready", "True", "ReconciliationSucceeded", "")
	if c.fails(o) {
		ready = condition(o, "Ready", "False", "ReconciliationFailed", simulatedFailure)
	}
	return resource.Object{"observedGeneration": float64(o.Generation()), "conditions": []any{ready}}
}

func (c *Cluster) offloading(o resource.Object) resource.Object {
	phase, ready := "Ready", "True"
	if c.fails(o) {
		phase, ready = "AllFailed", "False"
	}
	clusters := map[string]any{}
	for _, peer := range c.List("VirtualNode") {
		clusters[peer.Text("spec", "clusterID")] = []any{
			condition(o, "OffloadingRequired", "True", "ClusterSelected", ""), condition(o, "Ready", ready, "", simulatedFailure),
		}
	}
	if len(clusters) == 0 {
		phase = "NoClusterSelected"
	}
	return resource.Object{"observedGeneration": float64(o.Generation()), "offloadingPhase": phase, "remoteNamespacesConditions": clusters}
}

// other gives any other kind a status that its rule, or offline's, takes for healthy.
func (c *Cluster) other(o resource.Object) resource.Object {
	accepted := map[string]any{"conditions": []any{condition(o, "Accepted", "True", "Accepted", "")}}
	return resource.Object{"observedGeneration": float64(o.Generation()), "simulated": !c.fails(o), "parents": []any{accepted}}
}

// AddPeer adds a Liqo peer that reflects Secrets and ConfigMaps by a policy:
// AllowList or DenyList.
func (c *Cluster) AddPeer(clusterID, policy string) {
	peer := newObject("offloading.liqo.io/v1beta1", "VirtualNode", clusterID)
	peer.Set(clusterID, "spec", "clusterID")
	args := []any{"--secret-reflection-type=" + policy, "--configmap-reflection-type=" + policy, "--enable-apiserver-support=true"}
	peer.Set([]any{map[string]any{"args": args}}, "spec", "template", "spec", "template", "spec", "containers")
	c.Put(peer)
	labels := map[string]any{"liqo.io/type": "virtual-node", "liqo.io/remote-cluster-id": clusterID}
	c.Put(With(newObject("v1", "Node", clusterID), labels, "metadata", "labels"))
}
