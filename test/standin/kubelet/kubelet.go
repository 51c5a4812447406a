// Package kubelet is a stand-in for the kubelet of every node of a test cluster. It runs no container: it writes the
// status that a pod would get, as a test's rule decides.
package kubelet

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
)

// A Kubelet looks after the pods of every node that it added.
type Kubelet struct {
	manager manager.Manager
	client  client.Client
	live    client.Reader
	logs    *httptest.Server
	steered chan event.TypedGenericEvent[string] // The namespaces whose rule changed.

	nodes sync.Map // The names of those that AddNode added.

	mu    sync.Mutex
	rules map[string]Rule
}

// New returns a kubelet that does nothing until Run, and has no node until AddNode.
func New(cluster *rest.Config, log logr.Logger) (*Kubelet, error) {
	mgr, err := manager.New(cluster, manager.Options{
		Logger:     log,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 4},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot create the kubelet stand-in: %w", err)
	}
	k := &Kubelet{
		manager: mgr,
		client:  mgr.GetClient(),
		live:    mgr.GetAPIReader(),
		steered: make(chan event.TypedGenericEvent[string], 64),
		rules:   map[string]Rule{},
	}
	if err := builder.ControllerManagedBy(mgr).
		For(&corev1.Pod{}).
		WatchesRawSource(source.Channel(k.steered, handler.TypedEnqueueRequestsFromMapFunc(k.podsIn))).
		Complete(reconcile.AsReconciler(k.client, podReconciler{k})); err != nil {
		return nil, fmt.Errorf("cannot create the kubelet stand-in: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	k.logs = httptest.NewTLSServer(mux)
	return k, nil
}

// Run works until the context ends.
func (k *Kubelet) Run(ctx context.Context) error {
	defer k.logs.Close()
	return k.manager.Start(ctx)
}

// Steer sets the rule for a namespace, and applies it to the pods that are there and have not finished.
// Under a nil rule, as at first, every pod is Healthy.
func (k *Kubelet) Steer(namespace string, rule Rule) {
	k.mu.Lock()
	k.rules[namespace] = rule
	k.mu.Unlock()
	k.steered <- event.TypedGenericEvent[string]{Object: namespace}
}

func (k *Kubelet) behaviour(pod *corev1.Pod) Behaviour {
	k.mu.Lock()
	rule := k.rules[pod.Namespace]
	k.mu.Unlock()
	if rule == nil {
		return Healthy
	}
	return rule(pod)
}

func (k *Kubelet) podsIn(ctx context.Context, namespace string) []reconcile.Request {
	var pods corev1.PodList
	if err := k.client.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
		k.manager.GetLogger().Error(err, "Cannot list pods", "namespace", namespace)
	}
	requests := make([]reconcile.Request, len(pods.Items))
	for i := range pods.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&pods.Items[i])
	}
	return requests
}

// serveLog answers the API server's request for a container's log.
func (k *Kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	var pod corev1.Pod
	if err := k.live.Get(r.Context(), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}, &pod); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	fmt.Fprintln(w, "stand-in container started")
	for _, c := range pod.Status.ContainerStatuses {
		if c.Name == r.PathValue("container") && (pod.Status.Phase == corev1.PodFailed || c.RestartCount > 0) {
			fmt.Fprintln(w, FailureMessage)
		}
	}
}

type podReconciler struct{ *Kubelet }

func (k podReconciler) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if _, ours := k.nodes.Load(pod.Spec.NodeName); !ours {
		return reconcile.Result{}, nil
	}
	next, result, err := k.nextState(ctx, pod)
	if err != nil {
		return reconcile.Result{}, err
	}
	if next != nil {
		before := pod.Status.DeepCopy()
		next.writeTo(pod)
		if !equality.Semantic.DeepEqual(before, &pod.Status) {
			return result, ignoreStale(k.client.Status().Update(ctx, pod))
		}
	}
	if pod.DeletionTimestamp != nil && finished(pod) {
		return result, ignoreStale(k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
	}
	return result, nil
}

// nextState returns the state that the pod is to be in, or nil to leave it as it is.
func (k *Kubelet) nextState(ctx context.Context, pod *corev1.Pod) (*state, reconcile.Result, error) {
	behaviour := k.behaviour(pod)
	switch {
	case finished(pod), pod.DeletionTimestamp != nil && behaviour == SlowToTerminate:
		return nil, reconcile.Result{}, nil
	case pod.DeletionTimestamp != nil && runsToCompletion(pod):
		return &killed, reconcile.Result{}, nil
	case pod.DeletionTimestamp != nil:
		return &succeeded, reconcile.Result{}, nil
	case pod.Status.Phase == corev1.PodPending:
		blocked, err := k.missingInput(ctx, pod)
		if blocked != nil || err != nil {
			return blocked, reconcile.Result{RequeueAfter: 500 * time.Millisecond}, err
		}
	}
	return new(behaviour.state(pod)), reconcile.Result{}, nil
}

// ignoreStale drops the errors that mean a newer event for the pod is on its way.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
