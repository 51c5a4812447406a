package kubelet

import (
	"context"
	"fmt"
	"maps"
	"net"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LocalNode names the node that every control plane starts with.
const LocalNode = "local"

// AddNode adds a Ready node with room for any test's pods.
func (k *Kubelet) AddNode(ctx context.Context, name string, labels map[string]string, taints ...corev1.Taint) error {
	all := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: name}
	maps.Copy(all, labels)
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1000"),
		corev1.ResourceMemory:           resource.MustParse("4Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("2000"),
	}
	k.nodes.Store(name, true)
	logs := k.logs.Listener.Addr().(*net.TCPAddr)
	if err := k.client.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: all},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{
			Capacity:        room,
			Allocatable:     room,
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: logs.IP.String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(logs.Port)}},
		},
	}); err != nil {
		return fmt.Errorf("cannot add node %s: %w", name, err)
	}
	return nil
}

// AddVirtualNode adds a node named after a peer cluster, labelled and tainted as Liqo's virtual nodes are.
func (k *Kubelet) AddVirtualNode(ctx context.Context, clusterID string, labels map[string]string) error {
	all := map[string]string{"liqo.io/type": "virtual-node", "liqo.io/remote-cluster-id": clusterID}
	maps.Copy(all, labels)
	return k.AddNode(ctx, clusterID, all, corev1.Taint{Key: "virtual-node.liqo.io/not-allowed", Value: "true", Effect: corev1.TaintEffectNoExecute})
}
