# Each step applies kinds that the one before it defines, so each waits for that
# one. None is pruned: deleting a CRD, the XRD or a namespace deletes every claim
# in it, and leaves Terraform nothing to finish with.
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: controllers
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./controllers
  interval: 10m
  retryInterval: 1m
  prune: false
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: purlin
  namespace: flux-system
spec:
  dependsOn:
    - name: controllers
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./purlin
  interval: 10m
  retryInterval: 1m
  prune: false
  wait: true
  healthCheckExprs:
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      current: status.conditions.exists(c, c.type == 'Healthy' && c.status == 'True')
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rights
  namespace: flux-system
spec:
  dependsOn:
    - name: controllers
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./platform/generated/rbac
  interval: 10m
  retryInterval: 1m
  prune: false
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: catalog
  namespace: flux-system
spec:
  dependsOn:
    - name: purlin
    - name: rights
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./platform
  interval: 10m
  retryInterval: 1m
  prune: false
  wait: true
  healthCheckExprs:
    - apiVersion: apiextensions.crossplane.io/v2
      kind: CompositeResourceDefinition
      current: status.conditions.exists(c, c.type == 'Established' && c.status == 'True')
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: tenants
  namespace: flux-system
spec:
  dependsOn:
    - name: catalog
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./tenants
  interval: 10m
  retryInterval: 1m
  prune: false
  wait: true
