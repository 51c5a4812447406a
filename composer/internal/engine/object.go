package engine

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

const recordVersion = 1

var records = plain.NewCodec[driver.Record]()

type groupKind struct{ group, kind string }

func groupKindOf(r claim.ObjectRef) groupKind { return groupKind{driver.GroupOf(r), r.Kind} }

func kindOf(r claim.ObjectRef) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: r.APIVersion, Kind: r.Kind}
}

// objectKinds holds the drivers' rules for Kubernetes kinds.
type objectKinds map[groupKind]*driver.ObjectKind

var noRules driver.ObjectKind

// of returns the rules for an object, which are empty if no driver has any.
func (k objectKinds) of(o *driver.Object) *driver.ObjectKind {
	return cmp.Or(k[groupKindOf(o.Ref)], &noRules)
}

// isContent reports whether a kind only holds data, and so can be named by it.
func isContent(r claim.ObjectRef) bool {
	return r.APIVersion == "v1" && (r.Kind == "Secret" || r.Kind == "ConfigMap")
}

// read returns what was last sent for an object in the cluster, and whether its record could be read.
func (e *Engine) read(live resource.Object) (o *driver.Object, readable bool) {
	o = &driver.Object{Ref: live.Ref(), Live: live, Manifest: live.Annotation(claim.AnnotationIntent), Fallback: live.Annotation(claim.AnnotationFallback)}
	o.Key = driver.KeyOf(o.Ref)
	err := records.Decode(live.Annotation(claim.AnnotationRecord), &o.Record)
	if readable = err == nil && o.Record.Version == recordVersion && o.Record.Node != ""; !readable {
		e.guessRecord(o)
	}
	if o.Record.Naming == graph.ByContent || driver.Generated(o) {
		o.Data = live.Map("data")
	}
	return o, readable
}

// guessRecord stands in for a record that was lost, or that a later version
// wrote. It matches no revision, and errs on the side of keeping things.
func (e *Engine) guessRecord(o *driver.Object) {
	o.Record = driver.Record{Version: recordVersion, Node: cmp.Or(o.Live.Label(claim.LabelNode), "unknown"), Role: graph.Main}
	if isContent(o.Ref) {
		o.Record.Role, o.Record.Naming = graph.Input, graph.ByContent
	}
	if improve := e.kinds.of(o).Recover; improve != nil {
		improve(&o.Record, o.Live)
	}
}

// manifest returns an object as it is sent.
func (r *reconciler) manifest(o *outgoing) resource.Object {
	decode := plain.Decode
	if r.req.Lazy {
		decode = plain.DecodeLazily
	}
	m, text := o.VerifiedBy(decode)
	r.steer(o.Object, m)
	if len(o.Data) > 0 {
		m["data"] = o.Data
	}
	m.Set(records.Encode(&o.Record), "metadata", "annotations", claim.AnnotationRecord)
	m.Set(text, "metadata", "annotations", claim.AnnotationIntent)
	if o.Fallback != "" {
		m.Set(o.Fallback, "metadata", "annotations", claim.AnnotationFallback)
	}
	// What we hold, or keep for an autoscaler, is what we read, and reads can be stale. This makes the API
	// server refuse the write where it would undo a release or a scaling. Crossplane cannot take a uid here.
	// An approval is for the plan that was pending when we read, and must reach no later one.
	approves := o.Record.Protection != nil && o.Record.Protection.Approval != nil
	if version := o.Live.Text("metadata", "resourceVersion"); (o.held || o.Record.Replicas > 0 || approves) && version != "" {
		m.Set(version, "metadata", "resourceVersion")
	}
	return m
}

// steer sets the fields that come from the record, and not from the revision.
func (e *Engine) steer(o *driver.Object, m resource.Object) {
	if p := o.Record.Protection; p != nil && p.Anchor != "" {
		namespace, uid, _ := strings.Cut(p.Anchor, "/")
		m.Set([]any{map[string]any{"apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": uid}}, "metadata", "ownerReferences")
	}
	if steer := e.kinds.of(o).Steer; steer != nil {
		steer(&o.Record, m)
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

// Render is composer.Render.
func (e *Engine) Render(g *graph.Graph, n *graph.Node) []resource.Object {
	var rendered []resource.Object
	for _, o := range new(binder).bind(n, driver.RunOf(g, n)).Objects {
		if p := n.Protection; p != nil {
			o.Record.Protection = &driver.Protection{Delete: p.Delete, Delegated: p.Delegated}
		}
		m := o.Decode()
		e.steer(o, m)
		m.Set(g.Namespace, "metadata", "namespace")
		if o.Ref.Kind != "Secret" && len(o.Data) > 0 {
			m["data"] = o.Data
		}
		if secret := (resource.Object{"data": o.Data}); o.Ref.Kind == "Secret" {
			for k := range o.Data {
				text, _ := secret.SecretValue(k)
				m.Set(text, "stringData", k)
			}
		}
		rendered = append(rendered, m)
	}
	return rendered
}
