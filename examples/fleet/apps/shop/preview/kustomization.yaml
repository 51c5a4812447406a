# Previews share one namespace, which stays. Terraform cannot be destroyed in a
# terminating namespace, nor without the runner and the module source in it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-preview
nameSuffix: -${PREVIEW}
resources:
  - ../base
components:
  - ../seed
images:
  - name: registry.example.com/shop
    newTag: ${PREVIEW}
patches:
  - target: {kind: AppWithInfra}
    patch: |
      - {op: replace, path: /spec/infra/net/network/cidr, value: 10.23.0.0/16}
