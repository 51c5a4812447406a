package kubelet

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

// Lose makes a node fall silent until Regain, and does what the node lifecycle controller then would: the node is
// unreachable and its pods are not ready. None of them starts or ends meanwhile.
func (k *Kubelet) Lose(ctx context.Context, node string) error {
	k.nodes.Delete(node)
	if err := k.report(ctx, node, corev1.ConditionUnknown); err != nil {
		return err
	}
	pods, err := k.podsOn(ctx, node)
	if err != nil {
		return err
	}
	notReady := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
	for i := range pods {
		if err := k.client.Status().Patch(ctx, &pods[i], notReady); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// Regain undoes Lose.
func (k *Kubelet) Regain(ctx context.Context, node string) error {
	k.nodes.Store(node, true)
	if err := k.report(ctx, node, corev1.ConditionTrue); err != nil {
		return err
	}
	pods, err := k.podsOn(ctx, node)
	for _, pod := range pods {
		k.steered <- event.TypedGenericEvent[string]{Object: pod.Namespace}
	}
	return err
}

func (k *Kubelet) podsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := k.live.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
	return pods.Items, err
}

// report sets a node's Ready condition, and the taints that go with it.
func (k *Kubelet) report(ctx context.Context, name string, ready corev1.ConditionStatus) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var node corev1.Node
		if err := k.live.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		if ready != corev1.ConditionTrue {
			for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect})
			}
		}
		if err := k.client.Update(ctx, &node); err != nil {
			return err
		}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		return k.client.Status().Update(ctx, &node)
	})
}
