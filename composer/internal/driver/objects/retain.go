package objects

import (
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Flux does not prune an object that is annotated so. A patch cannot select by what an object
// is not, so one marks every object, and the next take the mark off the kinds that hold no data.
const (
	pruneAnnotation = "kustomize.toolkit.fluxcd.io/prune"
	// retainedAnnotation tells our mark from one that the source has.
	retainedAnnotation = claim.AnnotationRetained
)

// stateless lists the kinds that can be made again from their source, as regular expressions.
var stateless = []struct{ group, kind string }{
	{"^$", "ConfigMap|Secret|Service|ServiceAccount|Endpoints|Pod|PodTemplate|ReplicationController|LimitRange|ResourceQuota"},
	{`apps|batch|autoscaling|policy|(networking|discovery|rbac\.authorization|gateway\.networking|autoscaling)\.k8s\.io`, ".*"},
	{`cert-manager\.io|external-secrets\.io|keda\.sh|traefik\.io|.*\.istio\.io`, ".*"},
	{`monitoring\.coreos\.com`, "ServiceMonitor|PodMonitor|Probe|PrometheusRule"},
}

var retainPatches = newRetainPatches()

func newRetainPatches() []any {
	type object = map[string]any
	annotation := func(op, key, value string) object {
		return object{"op": op, "path": "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1"), "value": value}
	}
	patch := func(target object, operations ...object) any {
		return object{"target": target, "patch": string(ref.Marshal(operations))}
	}
	patches := []any{patch(object{"annotationSelector": "!" + pruneAnnotation},
		annotation("add", pruneAnnotation, kustomizev1.DisabledValue), annotation("add", retainedAnnotation, "true"))}
	for _, s := range stateless {
		patches = append(patches, patch(object{"group": s.group, "kind": s.kind, "annotationSelector": retainedAnnotation},
			annotation("remove", pruneAnnotation, ""), annotation("remove", retainedAnnotation, "")))
	}
	// A StatefulSet can be told to take its volumes with it.
	return append(patches, patch(object{"group": "apps", "kind": "StatefulSet"},
		object{"op": "add", "path": "/spec/persistentVolumeClaimRetentionPolicy", "value": object{"whenDeleted": "Retain", "whenScaled": "Retain"}}))
}

// retain has Flux leave what may hold data. Until it has marked what it applied before, it leaves everything.
func retain(p *driver.Protection, kustomization resource.Object) {
	own, _ := kustomization.Get("spec", "patches").([]any)
	kustomization.Set(slices.Concat(own, retainPatches), "spec", "patches")
	if p.Unconfirmed {
		kustomization.Set(kustomizev1.DeletionPolicyOrphan, "spec", "deletionPolicy")
	}
}
