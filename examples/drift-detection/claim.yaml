# Drift detection: use the outputs of a state that someone else applies. Drift
# makes the claim Degraded, and nothing is ever applied or destroyed.
# ./modules is the content of the Flux source "modules".
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: web
  namespace: team-a
spec:
  app:
    image: ghcr.io/acme/web:1.0.0
    env:
      CACHE_HOST: $(infra.cache.host)
  infra:
    cache:
      mode: Observe
      module:
        source: modules
        path: cache
        # What the cache should be. Anything else is drift.
        variables:
          memory_gib: 4
        outputs:
          host: {}
      state:
        key: shared-cache
