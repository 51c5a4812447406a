package simulate

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// immutable lists, by kind, the fields that the API server or Liqo will not change.
var immutable = map[string][][]string{
	"Secret":              {{"data"}},
	"ConfigMap":           {{"data"}},
	"Job":                 {{"spec", "template"}},
	"Deployment":          {{"spec", "selector"}},
	"StatefulSet":         {{"spec", "selector"}, {"spec", "serviceName"}, {"spec", "volumeClaimTemplates"}},
	volumeKind:            {{"spec", "accessModes"}},
	"NamespaceOffloading": {{"spec", "namespaceMappingStrategy"}, {"spec", "remoteNamespaceName"}},
}

// apply is a server-side apply: what was sent before and is left out now goes,
// and what others own stays.
func (c *Cluster) apply(owner, o, live resource.Object) error {
	o = With(o, nil, "metadata", "resourceVersion")
	key := idOf(o.Ref())
	last := c.applied[key]
	switch controller := live.Controller(); {
	case slices.Contains(c.Uninstalled, key.kind):
		return fmt.Errorf("the composer sent %s, whose kind is not installed", o.Ref())
	case handedOver(live):
	case live != nil && (live.Label(claim.LabelClaim) != owner.Ref().Name || controller != nil && controller.Text("uid") != owner.UID()):
		return fmt.Errorf("the composer took over %s", o.Ref())
	case controller != nil && plain.EqualMaps(o, last) && plain.Equal(o.Get("metadata", "annotations"), live.Get("metadata", "annotations")):
		return nil
	}
	for _, path := range immutable[key.kind] {
		kept := path[0] == "spec" && (live.Get("spec") == nil || o.Get("spec") == nil)
		if live != nil && !kept && !plain.Equal(live.Get(path...), o.Get(path...)) {
			return fmt.Errorf("the composer changed the immutable %v of %s", path, o.Ref())
		}
	}
	c.applied[key] = o

	owners, _ := o.Get("metadata", "ownerReferences").([]any)
	next := With(o, append(slices.Clip(owners), controlledBy(owner)), "metadata", "ownerReferences")
	next.Set([]any{map[string]any{"manager": "apiextensions.crossplane.io/composed/simulated", "time": c.timestamp()}}, "metadata", "managedFields")
	if (key.kind == "Deployment" || key.kind == "StatefulSet") && o.Get("spec", "replicas") == nil {
		replicas := live.Get("spec", "replicas")
		if replicas == nil || replicas == last.Get("spec", "replicas") {
			replicas = float64(1) // Nobody owns the field, so it is back at its default.
		}
		next = With(next, replicas, "spec", "replicas")
	}
	if o.Get("spec") == nil {
		next = With(next, live.Get("spec"), "spec") // It is all another manager's.
	}
	if key.kind == volumeKind {
		next = admitVolume(next, live)
	}
	if live == nil {
		c.Log = append(c.Log, Event{Action: Created, Object: c.Put(next)})
		c.expectRunner(next)
		return nil
	}
	for _, path := range [][]string{
		{"status"}, {"metadata", "uid"}, {"metadata", "generation"}, {"metadata", "creationTimestamp"},
		{"metadata", "deletionTimestamp"}, {"metadata", "labels", claim.LabelInUse},
	} {
		next = With(next, live.Get(path...), path...)
	}
	annotated := key.kind == "Deployment" && !plain.Equal(next.Get("metadata", "annotations"), live.Get("metadata", "annotations"))
	if annotated || !plain.Equal(next.Get("spec"), live.Get("spec")) {
		next = nextGeneration(next)
	}
	c.Log = append(c.Log, Event{Action: Changed, Object: c.Put(next), Before: live})
	return nil
}

func controlledBy(owner resource.Object) map[string]any {
	return map[string]any{"kind": owner.Ref().Kind, "name": owner.Ref().Name, "uid": owner.UID(), "controller": true}
}

// expectRunner gives the namespace the ServiceAccount that a platform would have.
func (c *Cluster) expectRunner(o resource.Object) {
	if name := o.Text("spec", "serviceAccountName"); o.Ref().Kind == terraformKind && c.Get("ServiceAccount", name) == nil {
		c.Put(newObject("v1", "ServiceAccount", name))
	}
}
