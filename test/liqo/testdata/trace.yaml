# Recorded from Liqo 1.2.0 by test/peers, with -record.
- after: peering
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    kubelet.configmap-reflection-type: AllowList
    kubelet.enable-apiserver-support: "true"
    kubelet.event-reflection-type: DenyList
    kubelet.ingress-reflection-type: DenyList
    kubelet.secret-reflection-type: AllowList
    kubelet.service-reflection-type: DenyList
    node.Ready: "True"
    node.label.kubernetes.io/os: linux
    node.label.liqo.io/remote-cluster-id: milan
    node.label.liqo.io/type: virtual-node
    node.label.topology.kubernetes.io/region: europe
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
- after: offloading with no selector
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: False/ClusterNotSelected
    offloading.phase: NoClusterSelected
    offloading.remoteNamespaceName: trace-home
- after: selecting a peer where the name is taken
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    mutable.namespaceMappingStrategy: "false"
    mutable.podOffloadingStrategy: "true"
    mutable.remoteNamespaceName: "false"
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: True/ClusterSelected
    offloading.Ready: False/CreationLoopBackOff
    offloading.phase: AllFailed
    offloading.remoteNamespaceName: trace-home
- after: the name is free
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: True/ClusterSelected
    offloading.Ready: True/NamespaceCreated
    offloading.phase: Ready
    offloading.remoteNamespaceName: trace-home
    received: ConfigMap/allowed ConfigMap/kube-root-ca.crt Secret/allowed Secret/both
- after: selecting no peer
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: False/ClusterNotSelected
    offloading.phase: NoClusterSelected
    offloading.remoteNamespaceName: trace-home
- after: selecting it again
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: True/ClusterSelected
    offloading.Ready: True/NamespaceCreated
    offloading.phase: Ready
    offloading.remoteNamespaceName: trace-home
- after: a pod leaves
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: True/ClusterSelected
    offloading.Ready: True/NamespaceCreated
    offloading.phase: Ready
    offloading.remoteNamespaceName: trace-home
    pod.Ready: "True"
- after: the peer is cut off
  facts:
    cluster: milan
    cluster.APIServerStatus: Error
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: NotReady
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: Unknown
    node.taints: node.kubernetes.io/unreachable:NoExecute node.kubernetes.io/unreachable:NoSchedule
      virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: True/ClusterSelected
    offloading.Ready: True/NamespaceCreated
    offloading.phase: Ready
    offloading.remoteNamespaceName: trace-home
    pod.Ready: "False"
- after: deleting both meanwhile
  facts:
    cluster: milan
    cluster.APIServerStatus: Error
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: NotReady
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: Unknown
    node.taints: node.kubernetes.io/unreachable:NoExecute node.kubernetes.io/unreachable:NoSchedule
      virtual-node.liqo.io/not-allowed:NoExecute
    offloading.OffloadingRequired: False/ClusterNotSelected
    offloading.phase: Terminating
    offloading.remoteNamespaceName: trace-home
    pod.Ready: "False"
- after: the peer is back
  facts:
    cluster: milan
    cluster.APIServerStatus: Established
    cluster.authentication.AuthIdentityControlPlaneStatus: Ready
    cluster.offloading.OffloadingNodeStatus: Ready
    cluster.offloading.OffloadingVirtualNodeStatus: Ready
    cluster.role: Provider
    node.Ready: "True"
    node.taints: virtual-node.liqo.io/not-allowed:NoExecute
- after: unpeering
  facts:
    cluster: milan
