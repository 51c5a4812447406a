package tofucontroller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A pass is one reconcile of one object. It works from the spec that it started with, whatever is edited meanwhile.
type pass struct {
	*Controller
	terraform
	object    *unstructured.Unstructured
	artifact  artifact
	published status // What the API server has.
}

func (c *Controller) reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p := &pass{Controller: c, object: newObject(terraformKind)}
	if err := c.client.Get(ctx, req.NamespacedName, p.object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := convert(p.object, &p.terraform); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot read the object: %w", err)
	}
	p.remember()
	if !controllerutil.ContainsFinalizer(p.object, finalizer) {
		if p.deleting() {
			return reconcile.Result{}, nil
		}
		if err := p.editFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
			return reconcile.Result{}, err
		}
	}

	after, err := p.work(ctx)
	if request, ok := p.Annotations[requestedAt]; ok {
		p.Status.LastHandledReconcileAt = request
	}
	// This holds even for a suspended object, on which no work was done.
	if apimeta.IsStatusConditionTrue(p.Status.Conditions, ready) {
		p.Status.ObservedGeneration = p.Generation
	}
	p.publish(ctx)
	return reconcile.Result{RequeueAfter: after}, err
}

// work returns when to come back, or zero for only when something changes.
func (p *pass) work(ctx context.Context) (time.Duration, error) {
	if p.Spec.Suspend {
		return 0, nil
	}
	p.unset(stalled)
	p.set(reconciling, metav1.ConditionTrue, "Progressing", "Fulfilling prerequisites")
	p.publish(ctx)
	if !p.resolveSource(ctx) {
		return p.retryInterval(), nil
	}
	if wait := p.untilDue(); wait > 0 {
		p.unset(reconciling)
		return wait, nil
	}

	if !apimeta.IsStatusConditionPresentAndEqual(p.Status.Conditions, ready, metav1.ConditionUnknown) {
		message := "Reconciliation in progress"
		if p.deleting() {
			message = "Deletion in progress"
		}
		p.progress(ctx, message)
	}
	newRevision := p.artifact.revision != p.Status.LastAttemptedRevision
	if newRevision || p.Generation != p.Status.ObservedGeneration {
		p.Status.ReconciliationFailures = 0
	}
	if !p.deleting() && p.Status.Plan.Pending != "" && !p.approved() {
		if newRevision || p.Generation != p.Status.LastPlannedGeneration {
			p.Status.Plan.Pending = ""
		} else if !p.auto() {
			return 0, nil // Ready stays Unknown until someone approves.
		}
	}
	p.publish(ctx)

	if err := p.checkRunner(ctx); err != nil {
		return 0, err // As with the real controller, only the log tells.
	}
	if p.deleting() {
		return 0, p.finalize(ctx)
	}
	if err := p.converge(ctx); err != nil {
		log.FromContext(ctx).Error(err, "Reconciliation failed")
		p.Status.ReconciliationFailures++
		return p.retryInterval(), nil
	}
	p.Status.ReconciliationFailures, p.Status.LastSuccessfulReconcileAt = 0, new(metav1.Now())
	if p.Status.Plan.Pending != "" && !p.auto() {
		return 0, nil
	}
	return p.Spec.Interval.Duration, nil
}

// untilDue returns how long the object can be left alone.
func (p *pass) untilDue() time.Duration {
	s := p.Status
	request, requested := p.Annotations[requestedAt]
	switch {
	case p.deleting(), requested && request != s.LastHandledReconcileAt, s.LastPlanAt == nil, s.Plan.Pending != "",
		p.Generation != s.ObservedGeneration, p.artifact.revision != s.LastAttemptedRevision:
		return 0
	case s.ReconciliationFailures > 0 && !apimeta.IsStatusConditionTrue(s.Conditions, ready):
		return time.Until(s.LastPlanAt.Add(p.retryInterval()))
	case s.LastSuccessfulReconcileAt == nil:
		return 0
	default:
		return time.Until(s.LastSuccessfulReconcileAt.Add(p.Spec.Interval.Duration))
	}
}

// checkRunner fails where the API server would refuse the real controller's runner pod.
func (p *pass) checkRunner(ctx context.Context) error {
	var namespace corev1.Namespace
	if err := errors.Join(
		p.client.Get(ctx, client.ObjectKey{Name: p.Namespace}, &namespace),
		p.client.Get(ctx, p.key(p.Spec.ServiceAccountName), &corev1.ServiceAccount{}),
	); err != nil {
		return fmt.Errorf("cannot start a runner: %w", err)
	}
	if namespace.DeletionTimestamp != nil {
		return errors.New("cannot start a runner: the namespace is terminating")
	}
	return nil
}

// finalize destroys if the spec says so, with no regard to approval, and lets the object go. The state stays.
func (p *pass) finalize(ctx context.Context) error {
	if p.Spec.DestroyResourcesOnDeletion {
		if err := p.destroy(ctx); err != nil {
			return err
		}
	}
	if err := p.deletePlan(ctx, ""); err != nil {
		return err
	}
	if out := p.Spec.WriteOutputsToSecret; out != nil {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: out.Name}} // By name, whoever owns it.
		if err := p.client.Delete(ctx, secret); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return p.editFinalizer(ctx, controllerutil.RemoveFinalizer)
}

func (p *pass) editFinalizer(ctx context.Context, edit func(client.Object, string) bool) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		o := newObject(terraformKind)
		if err := p.client.Get(ctx, p.key(p.Name), o); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(o.DeepCopy(), client.MergeFromWithOptimisticLock{})
		edit(o, finalizer)
		return p.client.Patch(ctx, o, patch, fieldOwner)
	})
}

func (p *pass) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.Namespace, Name: name}
}

func convert(from *unstructured.Unstructured, to *terraform) error {
	data, err := from.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}
