package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

const sourceRevision = "latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

// instantTerraform stands in for tofu-controller, and runs nothing: it makes up each object's outputs, and gives it the
// finalizer and the status of one that has applied.
type instantTerraform struct {
	cache  client.Reader
	client client.Client
}

func startInstantTerraform(ctx context.Context, plane *controlplane.Plane) error {
	if err := plane.InstallTerraformCRD(ctx); err != nil {
		return err
	}
	m, err := manager.New(plane.RESTConfig, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	err = builder.ControllerManagedBy(m).For(newTerraform()).
		WithEventFilter(predicate.GenerationChangedPredicate{}).WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(instantTerraform{m.GetCache(), client.WithFieldOwner(plane.Client, "tf-controller")})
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

func (t instantTerraform) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	u := newTerraform()
	if err := t.cache.Get(ctx, req.NamespacedName, u); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	status, err := json.Marshal(map[string]any{"status": applied(u.GetGeneration())})
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(u.GetFinalizers()) == 0 {
		if err := t.client.Create(ctx, outputsOf(u)); client.IgnoreAlreadyExists(err) != nil {
			return reconcile.Result{}, err
		}
		finalizer := []byte(`{"metadata": {"finalizers": ["finalizers.tf.contrib.fluxcd.io"]}}`)
		if err := t.client.Patch(ctx, u, client.RawPatch(types.MergePatchType, finalizer)); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, t.client.Status().Patch(ctx, u, client.RawPatch(types.MergePatchType, status))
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

func applied(generation int64) map[string]any {
	now := metav1.NewTime(time.Now())
	condition := func(kind, reason, message string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message, ObservedGeneration: generation, LastTransitionTime: now}
	}
	return map[string]any{
		"observedGeneration": generation, "lastPlannedGeneration": generation, "lastPlanAt": now, "lastSuccessfulReconcileAt": now,
		"lastAppliedRevision": sourceRevision, "lastAttemptedRevision": sourceRevision, "lastPlannedRevision": sourceRevision,
		"availableOutputs": []string{"arn", "name", "region"}, "plan": map[string]any{"lastApplied": "plan-latest-0123456789"},
		"conditions": []metav1.Condition{
			condition("Ready", "TerraformOutputsWritten", "Outputs written: "+sourceRevision),
			condition("Apply", "TerraformAppliedSucceed", "Applied successfully"),
			condition("Output", "TerraformOutputsWritten", "Outputs written"),
			condition("Plan", "TerraformPlannedWithChanges", "Plan generated"),
		},
	}
}
