// Package tofucontroller is a stand-in for tofu-controller v0.16. It applies Terraform objects with real OpenTofu,
// in this process instead of in runner pods, and goes through the states that the real controller does.
//
// It keeps that controller's traps on purpose, since Purlin must cope with them: Ready is True while a plan is pending,
// an approval covers every later change at the same source revision, Ready drops to Unknown in each periodic check,
// a pending plan is never refreshed, and a condition can carry a generation that was never run. The control plane's
// conformance tests hold both controllers to the same stories.
// A spec field that the stand-in does not implement fails the object.
package tofucontroller

import (
	"context"
	"fmt"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// workers is high because a worker whose apply a test has blocked does nothing else.
const workers = 16

var terraformKind = schema.GroupVersionKind{Group: "infra.contrib.fluxcd.io", Version: "v1alpha2", Kind: "Terraform"}

// Options configure a Controller.
type Options struct {
	// Tofu is the path of OpenTofu. Objects that ask for an in-cluster backend need a wrapper that provides one.
	Tofu string
	// Env is OpenTofu's whole environment, as NAME=value.
	Env []string
	// Dir is where working folders are made.
	Dir string
	Log logr.Logger
}

// A Controller reconciles every Terraform object of a cluster.
type Controller struct {
	options Options
	manager manager.Manager
	client  client.Client // It reads from no cache.
}

// New returns a controller that does nothing until Run.
func New(cluster *rest.Config, options Options) (*Controller, error) {
	mgr, err := manager.New(cluster, manager.Options{
		Logger:     options.Log,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot create the tofu-controller stand-in: %w", err)
	}
	c := &Controller{options: options, manager: mgr}
	if c.client, err = client.New(cluster, client.Options{Mapper: mgr.GetRESTMapper()}); err != nil {
		return nil, fmt.Errorf("cannot create the tofu-controller stand-in: %w", err)
	}

	b := builder.ControllerManagedBy(mgr).
		For(newObject(terraformKind), builder.WithPredicates(predicate.Funcs{UpdateFunc: editedOrRequested})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](500*time.Millisecond, 5*time.Second),
		})
	for _, kind := range []string{sourcev1.GitRepositoryKind, sourcev1.OCIRepositoryKind, sourcev1.BucketKind} {
		b = b.Watches(newObject(sourcev1.GroupVersion.WithKind(kind)), handler.EnqueueRequestsFromMapFunc(c.usersOf),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: revisionChanged}))
	}
	if err := b.Complete(reconcile.Func(c.reconcile)); err != nil {
		return nil, fmt.Errorf("cannot create the tofu-controller stand-in: %w", err)
	}
	return c, nil
}

// Run works until the context ends.
func (c *Controller) Run(ctx context.Context) error { return c.manager.Start(ctx) }

func editedOrRequested(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
		e.ObjectOld.GetAnnotations()[requestedAt] != e.ObjectNew.GetAnnotations()[requestedAt]
}

func revisionChanged(e event.UpdateEvent) bool {
	return artifactOf(e.ObjectOld).revision != artifactOf(e.ObjectNew).revision
}

func (c *Controller) usersOf(ctx context.Context, source client.Object) []reconcile.Request {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(terraformKind.GroupVersion().WithKind("TerraformList"))
	if err := c.manager.GetCache().List(ctx, list, client.InNamespace(source.GetNamespace())); err != nil {
		c.options.Log.Error(err, "Cannot list Terraform objects")
	}
	var requests []reconcile.Request
	for _, o := range list.Items {
		ref, _, _ := unstructured.NestedStringMap(o.Object, "spec", "sourceRef")
		if ref["name"] == source.GetName() && ref["kind"] == source.GetObjectKind().GroupVersionKind().Kind {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&o)})
		}
	}
	return requests
}

func newObject(kind schema.GroupVersionKind) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return o
}
