# One Kustomization for each file in previews/. Removing the file removes the preview.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: previews
  namespace: flux-system
spec:
  dependsOn:
    - name: tenants
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./previews
  interval: 10m
  retryInterval: 1m
  prune: true
