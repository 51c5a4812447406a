apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: crossplane
  namespace: flux-system
spec:
  url: https://charts.crossplane.io/stable
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: crossplane
  namespace: flux-system
spec:
  releaseName: crossplane
  targetNamespace: crossplane-system
  interval: 1h
  chart:
    spec:
      chart: crossplane
      version: 2.4.x
      sourceRef: {kind: HelmRepository, name: crossplane}
  install:
    createNamespace: true
  values:
    # With fewer workers, one reconcile serves several events, so many claims roll out sooner.
    args: [--max-concurrent-reconciles=10]
