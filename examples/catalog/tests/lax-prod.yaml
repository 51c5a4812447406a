# Everything here is refused in prod.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: lax, namespace: shop-prod}
spec:
  app:
    image: ghcr.io/acme/shop:latest
  infra:
    assets:
      bucket: {versioning: false}
    db:
      postgres: {multiAZ: false}
    orders:
      queue: {}
      approval: Auto
      deletionPolicy: Delete
