package release

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// keyPrefix tells our objects from those of other functions in the pipeline.
const keyPrefix = "purlin/"

// keyOf returns an object's key among the composed resources. Crossplane keeps
// the name that a key first had, so the name must be part of the key.
func keyOf(r claim.ObjectRef) string {
	return keyPrefix + strings.TrimSuffix(r.Kind+"."+groupOf(r), ".") + "/" + r.Name
}

func groupOf(r claim.ObjectRef) string {
	group, _, found := strings.Cut(r.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

func kindOf(r claim.ObjectRef) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: r.APIVersion, Kind: r.Kind}
}

func secretRef(name string) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: "v1", Kind: "Secret", Name: name}
}

// An object is a manifest and its record: one that exists, or one to send.
type object struct {
	ref    claim.ObjectRef
	key    string
	record record
	// intent is the bound manifest, as JSON. It holds no sensitive value.
	intent   string
	fallback string
	// data is the data of an object named by content, as the API serves it.
	data map[string]any

	rule       *graph.Health
	autoscaled bool

	// live is the object in the cluster, if there is one.
	live resource.Object
	// composed says that Crossplane observes it, and would delete it if it were dropped.
	composed bool
	// held says that it is sent only to keep it as it is.
	held bool
	// damaged says that its annotations could not be read.
	damaged bool
	// spare says that nothing needs it any more.
	spare bool
}

// readObject returns what was last sent for an object in the cluster.
func readObject(live resource.Object) *object {
	o := &object{ref: live.Ref(), live: live, intent: live.Annotation(claim.AnnotationIntent), fallback: live.Annotation(claim.AnnotationFallback)}
	o.key = keyOf(o.ref)
	err := json.Unmarshal([]byte(live.Annotation(claim.AnnotationRecord)), &o.record)
	if o.damaged = err != nil || o.record.Version != recordVersion || o.record.Node == ""; o.damaged {
		o.record = guessRecord(live)
	}
	if o.record.Naming == graph.ByContent {
		o.data = live.Map("data")
	}
	return o
}

// guessRecord stands in for a record that was lost, or that a later version
// wrote. It matches no revision, and errs on the side of keeping things.
func guessRecord(live resource.Object) record {
	r := record{Version: recordVersion, Node: cmp.Or(live.Label(claim.LabelNode), "unknown"), Role: graph.Main}
	switch live.Ref().Kind {
	case "Secret", "ConfigMap":
		r.Role, r.Naming = graph.Input, graph.ByContent
	case "Job":
		r.Role = graph.Passing
	case health.Terraform.Kind:
		r.Data = &safeguards{Delete: live.Get("spec", "destroyResourcesOnDeletion") == true, Manual: true, Guard: "its record was unreadable"}
	}
	return r
}

// template returns the intent as an object. A stored intent is accepted only
// for the object that it was found on; any other is rebuilt from what is there.
func (o *object) template() resource.Object {
	var m resource.Object
	if json.Unmarshal([]byte(o.intent), &m) == nil && keyOf(m.Ref()) == o.key && m.Get("metadata", "namespace") == nil {
		return m
	}
	m = resource.Object{}
	for field, v := range o.live {
		if field != "status" && field != "metadata" && (field != "data" || o.data == nil) {
			m[field] = v
		}
	}
	m.Set(o.ref.Name, "metadata", "name")
	for _, field := range []string{"labels", "annotations"} {
		for k, v := range o.live.Map("metadata", field) {
			ours := k == claim.AnnotationRecord || k == claim.AnnotationIntent || k == claim.AnnotationFallback
			if !ours && !strings.Contains(k, "crossplane.io/") && !strings.Contains(k, "kubernetes.io/") {
				m.Set(v, "metadata", field, k)
			}
		}
	}
	o.intent = string(ref.Marshal(m))
	m = nil
	_ = json.Unmarshal([]byte(o.intent), &m) // A copy, so that the observed object stays as it is.
	return m
}

// manifest returns the object to send.
func (o *object) manifest() resource.Object {
	m := o.template()
	o.steer(m)
	if len(o.data) > 0 {
		m["data"] = o.data
	}
	m.Set(string(ref.Marshal(o.record)), "metadata", "annotations", claim.AnnotationRecord)
	m.Set(o.intent, "metadata", "annotations", claim.AnnotationIntent)
	if o.fallback != "" {
		m.Set(o.fallback, "metadata", "annotations", claim.AnnotationFallback)
	}
	// What we hold, or keep for an autoscaler, is what we read, and reads can be stale. This makes the API
	// server refuse the write where it would undo a release or a scaling. Crossplane cannot take a uid here.
	if version := o.live.Text("metadata", "resourceVersion"); (o.held || o.record.Replicas > 0) && version != "" {
		m.Set(version, "metadata", "resourceVersion")
	}
	return m
}

// steer sets the fields that come from the record, and not from the revision.
func (o *object) steer(m resource.Object) {
	r := o.record
	if r.Replicas > 0 {
		m.Set(float64(r.Replicas), "spec", "replicas")
	}
	if r.Retry != "" && health.Is(health.Kustomization, o.ref) {
		m.Set(r.Retry, "metadata", "annotations", "reconcile.fluxcd.io/requestedAt")
	}
	if r.Data == nil {
		return
	}
	if r.Data.Anchor != "" {
		namespace, uid, _ := strings.Cut(r.Data.Anchor, "/")
		m.Set([]any{map[string]any{"apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": uid}}, "metadata", "ownerReferences")
	}
	if !health.Is(health.Terraform, o.ref) {
		return
	}
	m.Set(r.Data.Delete, "spec", "destroyResourcesOnDeletion")
	switch {
	case m.Text("spec", "approvePlan") == "disable":
	case r.Data.Approval != nil:
		m.Set(r.Data.Approval.Plan, "spec", "approvePlan")
	case r.Data.Manual:
		delete(m.Map("spec"), "approvePlan")
	default:
		m.Set("auto", "spec", "approvePlan")
	}
	if r.Retry != "" {
		// Only a change to the spec makes the controller plan afresh, and not just check for drift.
		m.Set(r.Retry, "spec", "runnerPodTemplate", "metadata", "annotations", claim.AnnotationRetry)
	}
}

// apiData returns text as the data of a Secret or a ConfigMap.
func apiData(kind string, text map[string]string) map[string]any {
	data := make(map[string]any, len(text))
	for k, v := range text {
		if kind == "Secret" {
			v = base64.StdEncoding.EncodeToString([]byte(v))
		}
		data[k] = v
	}
	return data
}
