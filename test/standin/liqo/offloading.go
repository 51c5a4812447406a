package liqo

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Admission stands in for Liqo's validating webhook, as a YAML stream to apply.
const Admission = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: liqo-stand-in}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [offloading.liqo.io], apiVersions: ["*"], resources: [namespaceoffloadings], operations: [CREATE, UPDATE]}
  validations:
    - expression: object.metadata.name == 'offloading'
    - expression: object.spec.?namespaceMappingStrategy.orValue('') != 'SelectedName' || has(object.spec.remoteNamespaceName)
    - expression: oldObject == null || object.spec.?namespaceMappingStrategy == oldObject.spec.?namespaceMappingStrategy
    - expression: oldObject == null || object.spec.?remoteNamespaceName == oldObject.spec.?remoteNamespaceName
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: liqo-stand-in}
spec: {policyName: liqo-stand-in, validationActions: [Deny]}
`

const finalizer = "namespaceoffloading-controller.liqo.io/finalizer"

// An Outcome is how the creation of a remote namespace goes, as the reason of its Ready condition.
type Outcome string

// The outcomes. Until Steer says otherwise, a namespace is Created.
const (
	Created  Outcome = "NamespaceCreated"
	Creating Outcome = "Creating"
	Failing  Outcome = "CreationLoopBackOff"
)

// Steer sets the outcome of a namespace on a peer, now or when it is offloaded.
func (l *Liqo) Steer(namespace, peer string, outcome Outcome) {
	l.mu.Lock()
	l.outcomes[remote{namespace, peer}] = outcome
	l.mu.Unlock()
	l.steered <- event.TypedGenericEvent[string]{Object: namespace}
}

func (l *Liqo) outcome(r remote) Outcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	if outcome, ok := l.outcomes[r]; ok {
		return outcome
	}
	return Created
}

type offloadingSpec struct {
	NamespaceMappingStrategy string              `json:"namespaceMappingStrategy"`
	RemoteNamespaceName      string              `json:"remoteNamespaceName"`
	ClusterSelector          corev1.NodeSelector `json:"clusterSelector"`
}

func (l *Liqo) reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	o := object(offloadingKind, req.Namespace, req.Name)
	if err := l.client.Get(ctx, req.NamespacedName, o); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if o.GetDeletionTimestamp() != nil {
		if waiting, err := l.awaitLostPeers(ctx, o); err != nil {
			return reconcile.Result{}, err
		} else if waiting {
			return reconcile.Result{RequeueAfter: time.Second}, nil
		}
		controllerutil.RemoveFinalizer(o, finalizer)
		return reconcile.Result{}, client.IgnoreNotFound(l.client.Update(ctx, o))
	}
	if controllerutil.AddFinalizer(o, finalizer) {
		// Liqo writes its Go type back. That has an empty selector for an absent one, which its own CRD refuses.
		update := o.DeepCopy()
		if spec, _ := update.Object["spec"].(fields); spec["clusterSelector"] == nil {
			spec["clusterSelector"] = fields{}
		}
		if err := l.client.Update(ctx, update); !apierrors.IsInvalid(err) {
			return reconcile.Result{}, err
		}
		controllerutil.RemoveFinalizer(o, finalizer)
	}
	status, err := l.offload(ctx, o)
	if err != nil || equality.Semantic.DeepEqual(o.Object["status"], status) {
		return reconcile.Result{}, err
	}
	o.Object["status"] = status
	return reconcile.Result{}, l.client.Status().Update(ctx, o)
}

// awaitLostPeers reports whether an offloading that is being deleted has a namespace on a peer that cannot be reached.
func (l *Liqo) awaitLostPeers(ctx context.Context, o *unstructured.Unstructured) (waiting bool, err error) {
	byPeer, _, _ := unstructured.NestedMap(o.Object, "status", "remoteNamespacesConditions")
	for peer, conditions := range byPeer {
		if _, lost := l.lost.Load(peer); !lost || len(conditions.([]any)) < 2 {
			delete(byPeer, peer)
			continue
		}
		byPeer[peer] = []any{condition("OffloadingRequired", false, "ClusterNotSelected"), conditions.([]any)[1]}
	}
	if len(byPeer) == 0 {
		return false, nil
	}
	status := o.Object["status"].(fields)
	status["observedGeneration"], status["offloadingPhase"], status["remoteNamespacesConditions"] = o.GetGeneration(), "Terminating", byPeer
	return true, l.client.Status().Update(ctx, o)
}

// offload extends a namespace to the peers that it selects, and returns its status.
func (l *Liqo) offload(ctx context.Context, o *unstructured.Unstructured) (fields, error) {
	var spec offloadingSpec
	raw, _ := o.Object["spec"].(fields)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &spec); err != nil {
		return nil, fmt.Errorf("cannot read the offloading: %w", err)
	}
	peers, err := l.list(ctx, virtualNodeKind)
	if err != nil {
		return nil, err
	}
	byPeer, count := fields{}, map[Outcome]int{}
	for _, peer := range peers {
		selected, err := l.selects(ctx, spec.ClusterSelector, peer.GetName())
		if err != nil {
			return nil, err
		}
		if !selected || !controllerutil.ContainsFinalizer(o, finalizer) {
			byPeer[peer.GetName()] = []any{condition("OffloadingRequired", false, "ClusterNotSelected")}
			continue
		}
		r := remote{o.GetNamespace(), peer.GetName()}
		outcome := l.outcome(r)
		count[outcome]++
		byPeer[r.peer] = []any{condition("OffloadingRequired", true, "ClusterSelected"), condition("Ready", outcome == Created, string(outcome))}
		if outcome != Created {
			continue
		}
		if err := l.reflect(ctx, r, &peer); err != nil {
			return nil, err
		}
	}
	status := fields{"observedGeneration": o.GetGeneration(), "offloadingPhase": phase(count), "remoteNamespaceName": spec.remoteName(o.GetNamespace())}
	if len(byPeer) > 0 {
		status["remoteNamespacesConditions"] = byPeer
	}
	return status, nil
}

// selects matches the labels of the Node, as Liqo does, and not those that its VirtualNode lists.
func (l *Liqo) selects(ctx context.Context, selector corev1.NodeSelector, peer string) (bool, error) {
	if len(selector.NodeSelectorTerms) == 0 {
		return true, nil
	}
	var node corev1.Node
	if err := l.client.Get(ctx, client.ObjectKey{Name: peer}, &node); err != nil {
		return false, err
	}
	return nodeaffinity.NewLazyErrorNodeSelector(&selector).Match(&node)
}

func (s offloadingSpec) remoteName(namespace string) string {
	switch s.NamespaceMappingStrategy {
	case "EnforceSameName":
		return namespace
	case "SelectedName":
		return s.RemoteNamespaceName
	}
	return namespace + "-" + localCluster
}

func phase(count map[Outcome]int) string {
	switch selected := count[Created] + count[Creating] + count[Failing]; {
	case selected == 0:
		return "NoClusterSelected"
	case count[Created] == selected:
		return "Ready"
	case count[Failing] == selected:
		return "AllFailed"
	case count[Failing] > 0:
		return "SomeFailed"
	}
	return "InProgress"
}

func condition(conditionType string, holds bool, reason string) any {
	status := corev1.ConditionFalse
	if holds {
		status = corev1.ConditionTrue
	}
	return fields{"type": conditionType, "status": string(status), "reason": reason, "message": "the stand-in reports " + reason}
}
