package health

import (
	"regexp"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purlin-dev/purlin/composer/resource"
)

// kustomization differs from kstatus, for which Ready=False is never a failure.
func kustomization(o resource.Object) Verdict {
	applying := Verdict{State: Working, Reason: "Applying", Message: "is applying"}
	var status kustomizev1.KustomizationStatus
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Map("status"), &status); err != nil {
		applying.Cause = err.Error()
		return applying
	}
	ready := meta.FindStatusCondition(status.Conditions, fluxmeta.ReadyCondition)
	switch {
	case ready == nil || ready.ObservedGeneration != o.Generation():
	case ready.Status == metav1.ConditionTrue && status.ObservedGeneration == o.Generation():
		return Verdict{}
	case ready.Status == metav1.ConditionFalse && ready.Reason == fluxmeta.ArtifactFailedReason:
		return Verdict{State: Failed, Reason: "SourceMissing", Message: "cannot get its manifests", Cause: ready.Message}
	case ready.Status == metav1.ConditionFalse:
		return Verdict{State: Failed, Reason: "ApplyFailed", Message: "failed to apply", Cause: elapsed.ReplaceAllString(ready.Message, "")}
	case status.History.Latest() != nil && status.History.Latest().LastReconciledStatus != fluxmeta.ReconciliationSucceededReason &&
		status.ObservedGeneration == o.Generation():
		return Verdict{State: Failed, Reason: "Retrying", Message: "failed, and is trying again", Retrying: true}
	default:
		applying.Since = ready.LastTransitionTime.Time
	}
	return applying
}

// elapsed differs from one try to the next.
var elapsed = regexp.MustCompile(` after [0-9][0-9.hmµns]*`)
