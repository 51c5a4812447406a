package driver

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// KeyPrefix tells our objects from those of other functions in the pipeline.
const KeyPrefix = "purlin/"

// KeyOf returns an object's key among the composed resources. Crossplane keeps
// the name that a key first had, so the name must be part of the key.
func KeyOf(r claim.ObjectRef) string {
	if group := GroupOf(r); group != "" {
		return KeyPrefix + r.Kind + "." + group + "/" + r.Name
	}
	return KeyPrefix + r.Kind + "/" + r.Name
}

// GroupOf returns the API group, which is empty for Kubernetes' core.
func GroupOf(r claim.ObjectRef) string {
	group, _, found := strings.Cut(r.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// Is reports whether r is of a kind, in any version.
func Is(kind, r claim.ObjectRef) bool { return kind.Kind == r.Kind && GroupOf(kind) == GroupOf(r) }

// Secret names a Secret or, with no name, the kind.
func Secret(name string) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: "v1", Kind: "Secret", Name: name}
}

// Volume names a PersistentVolumeClaim or, with no name, the kind.
func Volume(name string) claim.ObjectRef {
	return claim.ObjectRef{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: name}
}

// An Object is a manifest and its record: one that exists, or one to send.
type Object struct {
	Ref claim.ObjectRef
	// Key is KeyOf(Ref).
	Key    string
	Record Record
	// Manifest is JSON, and holds no sensitive value. For an object that exists
	// it is what was last applied, and Fallback what was last healthy.
	Manifest, Fallback string
	// Data is the data of an object named by content, or of a generated Secret, as the API serves it.
	Data map[string]any

	// Rule is the catalog's health rule, if it has one for the object's key.
	Rule       *graph.Health
	Autoscaled bool

	// Live is the object in the cluster, if there is one.
	Live resource.Object
}

// Again returns an existing object, to release it with the given manifest.
func (o *Object) Again(manifest string) *Object {
	return &Object{
		Ref: o.Ref, Key: o.Key, Manifest: manifest, Data: o.Data, Rule: o.Rule, Live: o.Live,
		Record: Record{Key: o.Record.Key, Role: o.Record.Role, Naming: o.Record.Naming},
	}
}

// Decode returns a copy of the manifest, for the caller to keep or change.
func (o *Object) Decode() resource.Object {
	m, _ := o.Verified()
	return m
}

// Verified is Decode, and also returns the manifest's text. What was stored is accepted
// only for the object that it was found on; anything else is rebuilt from what is there.
func (o *Object) Verified() (resource.Object, string) { return o.VerifiedBy(plain.Decode) }

// VerifiedBy is Verified, with a choice of how to decode the manifest.
func (o *Object) VerifiedBy(decode func(string) (map[string]any, error)) (resource.Object, string) {
	decoded, err := decode(o.Manifest)
	m := resource.Object(decoded)
	if err == nil && m.Get("metadata", "namespace") == nil {
		if r := m.Ref(); Is(o.Ref, r) && r.Name == o.Ref.Name {
			return m, o.Manifest
		}
	}
	m = resource.Object{}
	for field, v := range o.Live.Whole() {
		if field != "status" && field != "metadata" && (field != "data" || o.Data == nil) {
			m[field] = v
		}
	}
	m.Set(o.Ref.Name, "metadata", "name")
	for _, field := range []string{"labels", "annotations"} {
		for k, v := range o.Live.Map("metadata", field) {
			ours := k == claim.AnnotationRecord || k == claim.AnnotationIntent || k == claim.AnnotationFallback
			if !ours && !strings.Contains(k, "crossplane.io/") && !strings.Contains(k, "kubernetes.io/") {
				m.Set(v, "metadata", field, k)
			}
		}
	}
	text := plain.Encode(map[string]any(m))
	m, _ = plain.Decode(text) // A copy, so that the observed object stays as it is.
	return m, text
}

// ManifestAt returns the manifest that an existing object had in a healthy revision, if it was part of it.
func (o *Object) ManifestAt(revision string) string {
	switch {
	case o.Record.Revision == revision && o.Record.Stage == 0:
		return o.Manifest
	case o.Record.LastHealthy == revision:
		return o.Fallback
	}
	return ""
}
