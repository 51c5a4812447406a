// Package liqo is a stand-in for Liqo in a consumer cluster. There is no peer cluster, tunnel or virtual kubelet behind
// it: it writes the objects and the statuses that Liqo would, and records what Liqo would copy to each peer.
// test/liqo holds it to a trace of the real one.
//
// It does not change pods as Liqo's pod webhook does, so a pod leaves only by its own toleration and affinity.
package liqo

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

// OffloadingName is the name that Liqo requires of a NamespaceOffloading.
const OffloadingName = "offloading"

var (
	offloadingKind  = schema.GroupVersionKind{Group: "offloading.liqo.io", Version: "v1beta1", Kind: "NamespaceOffloading"}
	virtualNodeKind = schema.GroupVersionKind{Group: "offloading.liqo.io", Version: "v1beta1", Kind: "VirtualNode"}
	clusterKind     = schema.GroupVersionKind{Group: "core.liqo.io", Version: "v1beta1", Kind: "ForeignCluster"}
)

// A Liqo looks after every NamespaceOffloading of a cluster. Its methods may be called concurrently.
type Liqo struct {
	manager manager.Manager
	// client reads from no cache.
	client  client.Client
	kubelet *kubelet.Kubelet
	steered chan event.TypedGenericEvent[string] // The namespaces whose outcomes changed.
	lost    sync.Map                             // The ids of the peers that are disconnected.

	mu       sync.Mutex
	outcomes map[remote]Outcome
	received map[remote]map[string]bool
}

// A remote is a namespace's twin on one peer.
type remote struct{ namespace, peer string }

// New returns a Liqo that does nothing until Run, and has no peer until Peer. Liqo's CRDs must be installed.
func New(cluster *rest.Config, nodes *kubelet.Kubelet, log logr.Logger) (*Liqo, error) {
	l := &Liqo{
		kubelet:  nodes,
		steered:  make(chan event.TypedGenericEvent[string], 64),
		outcomes: map[remote]Outcome{},
		received: map[remote]map[string]bool{},
	}
	if err := l.setUp(cluster, log); err != nil {
		return nil, fmt.Errorf("cannot create the Liqo stand-in: %w", err)
	}
	return l, nil
}

func (l *Liqo) setUp(cluster *rest.Config, log logr.Logger) (err error) {
	if l.client, err = client.New(cluster, client.Options{}); err != nil {
		return err
	}
	if l.manager, err = manager.New(cluster, manager.Options{
		Logger:     log,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	}); err != nil {
		return err
	}
	neighbour := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
		return offloadingIn(ctx, o.GetNamespace())
	})
	return builder.ControllerManagedBy(l.manager).
		For(object(offloadingKind, "", "")).
		Watches(object(virtualNodeKind, "", ""), handler.EnqueueRequestsFromMapFunc(l.everyOffloading)).
		WatchesMetadata(&corev1.Secret{}, neighbour).
		WatchesMetadata(&corev1.ConfigMap{}, neighbour).
		WatchesRawSource(source.Channel(l.steered, handler.TypedEnqueueRequestsFromMapFunc(offloadingIn))).
		Complete(reconcile.Func(l.reconcile))
}

// Run works until the context ends.
func (l *Liqo) Run(ctx context.Context) error { return l.manager.Start(ctx) }

func offloadingIn(_ context.Context, namespace string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: OffloadingName}}}
}

func (l *Liqo) everyOffloading(ctx context.Context, _ client.Object) []reconcile.Request {
	all, err := l.list(ctx, offloadingKind)
	if err != nil {
		l.manager.GetLogger().Error(err, "Cannot list offloadings")
	}
	var requests []reconcile.Request
	for _, o := range all {
		requests = append(requests, offloadingIn(ctx, o.GetNamespace())...)
	}
	return requests
}

func (l *Liqo) list(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(kind)
	err := l.client.List(ctx, &all, options...)
	return all.Items, err
}

func object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}
