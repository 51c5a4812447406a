# The same spec as shop-dev.yaml. Only the namespace differs.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: shop, namespace: shop-prod}
spec:
  app:
    image: ghcr.io/acme/shop:2.0.1
    port: 8080
    env:
      DATABASE_URL: postgres://$(infra.db.username):$(infra.db.password|urlencode)@$(infra.db.host):$(infra.db.port)/$(infra.db.database)
  infra:
    db:
      postgres: {}
