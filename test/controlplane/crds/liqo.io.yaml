# Stand-ins for Liqo's CRDs. They accept any field.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: foreignclusters.core.liqo.io
spec:
  group: core.liqo.io
  names: {kind: ForeignCluster, plural: foreignclusters}
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespaceoffloadings.offloading.liqo.io
spec:
  group: offloading.liqo.io
  names: {kind: NamespaceOffloading, plural: namespaceoffloadings}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: virtualnodes.offloading.liqo.io
spec:
  group: offloading.liqo.io
  names: {kind: VirtualNode, plural: virtualnodes}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
