package objects

import (
	"regexp"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

var kustomizationKind = claim.ObjectRef{APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind}

// steer tells Flux what to retain, and to try again at once after a retry.
func steer(r *driver.Record, manifest resource.Object) {
	if p := r.Protection; p != nil && p.Delegated && !p.Delete {
		retain(p, manifest)
	}
	if r.Retry != "" {
		manifest.Set(r.Retry, "metadata", "annotations", fluxmeta.ReconcileRequestAnnotation)
	}
}

// kustomizationHealth differs from kstatus, for which Ready=False is never a failure.
func kustomizationHealth(k *driver.Object, _ bool) health.Verdict {
	o := k.Live
	applying := health.Verdict{State: health.Working, Reason: "Applying", Message: "is applying"}
	var status kustomizev1.KustomizationStatus
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Map("status"), &status); err != nil {
		applying.Cause = err.Error()
		return applying
	}
	ready := meta.FindStatusCondition(status.Conditions, fluxmeta.ReadyCondition)
	switch {
	case ready == nil || ready.ObservedGeneration != o.Generation():
	case ready.Status == metav1.ConditionTrue && status.ObservedGeneration == o.Generation():
		return health.Verdict{}
	case ready.Status == metav1.ConditionFalse && ready.Reason == fluxmeta.ArtifactFailedReason:
		return health.Verdict{State: health.Failed, Reason: "SourceMissing", Message: "cannot get its manifests", Cause: ready.Message}
	case ready.Status == metav1.ConditionFalse:
		return health.Verdict{State: health.Failed, Reason: "ApplyFailed", Message: "failed to apply", Cause: elapsed.ReplaceAllString(ready.Message, "")}
	case status.History.Latest() != nil && status.History.Latest().LastReconciledStatus != fluxmeta.ReconciliationSucceededReason &&
		status.ObservedGeneration == o.Generation():
		return health.Verdict{State: health.Failed, Reason: "Retrying", Message: "failed, and is trying again", Retrying: true}
	default:
		applying.Since = ready.LastTransitionTime.Time
	}
	return applying
}

// elapsed differs from one try to the next.
var elapsed = regexp.MustCompile(` after [0-9][0-9.hmµns]*`)
