apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-staging
resources:
  - ../base
components:
  - ../seed
patches:
  - target: {kind: AppWithInfra}
    patch: |
      - {op: replace, path: /spec/infra/net/network/cidr, value: 10.21.0.0/16}
