# A stand-in for Liqo's CRD, for the demo. It accepts any field.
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
