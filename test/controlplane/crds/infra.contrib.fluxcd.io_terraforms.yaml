# A stand-in for tofu-controller's CRD, for the demo. It accepts any field, and has the defaults that a controller relies on.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraforms.infra.contrib.fluxcd.io
spec:
  group: infra.contrib.fluxcd.io
  names: {kind: Terraform, plural: terraforms}
  scope: Namespaced
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                serviceAccountName: {type: string, default: tf-runner}
                workspace: {type: string, default: default}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, format: int64}
