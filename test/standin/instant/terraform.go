// Package instant stands in for tofu-controller where there are too many objects to run OpenTofu for each.
package instant

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

const (
	sourceRevision = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	finalizer      = "finalizers.tf.contrib.fluxcd.io"
	planID         = "plan-sha256:012"
	planJSON       = `{"format_version": "1.2", "resource_changes": [{"address": "aws_s3_bucket.this", "mode": "managed",
		"type": "aws_s3_bucket", "name": "this", "change": {"actions": ["create"], "before": null, "after": {"bucket": "b"}}}]}`
)

// terraform stands in for tofu-controller, and runs nothing. An object's first plan creates a bucket, and any
// later one is empty. It applies only what is approved, so Purlin pays for its plan gate, and makes up the outputs.
// It writes one status for each generation, where the real controller writes several.
type terraform struct {
	cache  client.Reader
	client client.Client
}

// StartTerraform installs the Terraform CRD on a plane that has no controller for it, and serves it until the context ends.
func StartTerraform(ctx context.Context, plane *controlplane.Plane) error {
	if err := plane.InstallTerraformCRD(ctx); err != nil {
		return err
	}
	m, err := manager.New(plane.RESTConfig, manager.Options{Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)}})
	if err != nil {
		return err
	}
	err = builder.ControllerManagedBy(m).For(newTerraform()).
		WithEventFilter(predicate.GenerationChangedPredicate{}).WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(terraform{m.GetCache(), client.WithFieldOwner(plane.Client, "tf-controller")})
	if err != nil {
		return err
	}
	go func() {
		if err := m.Start(ctx); err != nil {
			log.Print("the Terraform stand-in stopped: ", err)
		}
	}()
	return nil
}

func newTerraform() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(scenario.Terraform)
	return u
}

func (t terraform) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	u := newTerraform()
	if err := t.cache.Get(ctx, req.NamespacedName, u); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if u.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, t.letGo(ctx, u)
	}
	if len(u.GetFinalizers()) == 0 {
		if err := t.client.Patch(ctx, u, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"finalizers": [%q]}}`, finalizer))); err != nil {
			return reconcile.Result{}, err
		}
	}
	var err error
	o, status := resource.Object(u.Object), applied(u.GetGeneration())
	switch {
	case o.Text("status", "lastAppliedRevision") != "":
	case o.Text("spec", "approvePlan") == "auto":
		err = t.client.Create(ctx, outputsOf(u))
	default:
		status, err = planned(u.GetGeneration()), t.client.Create(ctx, planOf(u))
	}
	patch, encodeErr := json.Marshal(map[string]any{"status": status})
	if err := errors.Join(client.IgnoreAlreadyExists(err), encodeErr); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, t.client.Status().Patch(ctx, u, client.RawPatch(types.MergePatchType, patch))
}

// letGo destroys nothing, and lets an object that is being deleted go.
func (t terraform) letGo(ctx context.Context, u *unstructured.Unstructured) error {
	if !controllerutil.RemoveFinalizer(u, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(t.client.Update(ctx, u))
}

func planOf(u *unstructured.Unstructured) *corev1.Secret {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, planJSON) // A buffer takes all.
	_ = w.Close()
	return &corev1.Secret{Data: map[string][]byte{"tfplan": zipped.Bytes()}, ObjectMeta: metav1.ObjectMeta{
		Namespace: u.GetNamespace(), Name: tfplan.SecretName(u.Object), Annotations: map[string]string{"savedPlan": planID, "encoding": "gzip"},
	}}
}

func outputsOf(u *unstructured.Unstructured) *corev1.Secret {
	const field = "writeOutputsToSecret"
	s := &corev1.Secret{StringData: map[string]string{}}
	s.Namespace, s.Name = u.GetNamespace(), resource.Object(u.Object).Text("spec", field, "name")
	s.Labels, _, _ = unstructured.NestedStringMap(u.Object, "spec", field, "labels")
	s.Annotations, _, _ = unstructured.NestedStringMap(u.Object, "spec", field, "annotations")
	s.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(u, scenario.Terraform)}
	outputs, _, _ := unstructured.NestedStringSlice(u.Object, "spec", field, "outputs")
	for _, output := range outputs {
		_, key, _ := strings.Cut(output, ":")
		s.StringData[key] = fmt.Sprintf("%s-of-%s", key, u.GetName())
	}
	return s
}

func planned(generation int64) map[string]any {
	return map[string]any{
		"lastPlannedGeneration": generation, "lastPlanAt": metav1.Now(), "plan": map[string]any{"pending": planID},
		"lastAttemptedRevision": sourceRevision, "lastPlannedRevision": sourceRevision,
		"conditions": []metav1.Condition{
			condition(generation, "Ready", metav1.ConditionUnknown, "TerraformPlannedWithChanges", "Plan generated"),
			condition(generation, "Plan", metav1.ConditionTrue, "TerraformPlannedWithChanges", "Plan generated"),
		},
	}
}

func applied(generation int64) map[string]any {
	now := metav1.Now()
	return map[string]any{
		"observedGeneration": generation, "lastPlannedGeneration": generation, "lastPlanAt": now, "lastSuccessfulReconcileAt": now,
		"lastAppliedRevision": sourceRevision, "lastAttemptedRevision": sourceRevision, "lastPlannedRevision": sourceRevision,
		"availableOutputs": []string{"arn", "name", "region"}, "plan": map[string]any{"lastApplied": planID, "pending": nil},
		"conditions": []metav1.Condition{
			condition(generation, "Ready", metav1.ConditionTrue, "TerraformOutputsWritten", "Outputs written: "+sourceRevision),
			condition(generation, "Apply", metav1.ConditionTrue, "TerraformAppliedSucceed", "Applied successfully"),
			condition(generation, "Output", metav1.ConditionTrue, "TerraformOutputsWritten", "Outputs written"),
			condition(generation, "Plan", metav1.ConditionFalse, "TerraformPlannedNoChanges", "Plan no changes"),
		},
	}
}

func condition(generation int64, kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: generation, LastTransitionTime: metav1.Now()}
}
