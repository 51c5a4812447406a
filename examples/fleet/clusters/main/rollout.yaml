# Flux applies no new commit while it waits for health, and a commit may be the one that
# undoes a rollout. So it does not wait for the Job. It is not Ready once a rollout has stopped.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rollout
  namespace: flux-system
spec:
  dependsOn:
    - name: tenants
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./rollout
  interval: 1m
  prune: true
  healthChecks:
    - {apiVersion: v1, kind: ConfigMap, namespace: purlin-system, name: purlin-rollout}
  healthCheckExprs:
    - apiVersion: v1
      kind: ConfigMap
      failed: has(data.phase) && data.phase == 'Stopped'
      current: "!has(data.phase) || data.phase != 'Stopped'"
