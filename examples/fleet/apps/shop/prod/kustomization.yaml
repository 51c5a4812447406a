apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-prod
resources:
  - ../base
# The release. To promote the candidate, copy its tags here in a pull request.
images:
  - {name: registry.example.com/shop, newTag: 1.4.0}
  - {name: registry.example.com/shop-mail, newTag: 1.4.0}
patches:
  - target: {kind: AppWithInfra}
    patch: |
      - {op: replace, path: /spec/infra/net/network/cidr, value: 10.22.0.0/16}
      - {op: add, path: /spec/infra/db/postgres/size, value: medium}
      - {op: add, path: /spec/infra/db/postgres/multiAZ, value: true}
      - {op: add, path: /spec/app/replicas, value: 3}
