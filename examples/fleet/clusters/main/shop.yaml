# A commit reaches staging once dev's claim is Ready with it, and prod after staging.
#
# Without healthCheckExprs, Flux takes a claim that was just edited for healthy.
# Flux applies no new commit while it waits, so `failed` lists every phase that
# needs a person. It looks again after retryInterval.
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-dev
  namespace: flux-system
spec:
  dependsOn:
    - name: tenants
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop/dev
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  timeout: 30m
  healthCheckExprs:
    - apiVersion: platform.purlin.dev/v1alpha1
      kind: AppWithInfra
      current: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase == 'Ready'
      failed: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase in ['Failed', 'Invalid', 'Degraded', 'AwaitingApproval']
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-staging
  namespace: flux-system
spec:
  dependsOn:
    - name: shop-dev
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop/staging
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  timeout: 30m
  healthCheckExprs:
    - apiVersion: platform.purlin.dev/v1alpha1
      kind: AppWithInfra
      current: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase == 'Ready'
      failed: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase in ['Failed', 'Invalid', 'Degraded', 'AwaitingApproval']
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-prod
  namespace: flux-system
spec:
  dependsOn:
    - name: shop-staging
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop/prod
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  timeout: 30m
  healthCheckExprs:
    - apiVersion: platform.purlin.dev/v1alpha1
      kind: AppWithInfra
      current: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase == 'Ready'
      failed: >-
        has(status.phase) && status.observedGeneration == metadata.generation &&
        status.phase in ['Failed', 'Invalid', 'Degraded', 'AwaitingApproval']
