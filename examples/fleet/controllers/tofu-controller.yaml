apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: tofu-controller
  namespace: flux-system
spec:
  url: https://flux-iac.github.io/tofu-controller
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: tofu-controller
  namespace: flux-system
spec:
  interval: 1h
  chart:
    spec:
      chart: tofu-controller
      version: 0.16.x
      sourceRef: {kind: HelmRepository, name: tofu-controller}
  upgrade:
    crds: CreateReplace
  values:
    # With this, purlin retry can end the run of a lost runner.
    usePodSubdomainResolution: true
