apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: shop
spec:
  app:
    image: registry.example.com/shop
    port: 8080
    env:
      DATABASE_URL: postgres://$(infra.db.username):$(infra.db.password|urlencode)@$(infra.db.host):$(infra.db.port)/$(infra.db.database)
  workers:
    mail:
      image: registry.example.com/shop-mail
  jobs:
    migrate:
      command: [shop, migrate]
      when: BeforeRollout
  infra:
    net:
      network:
        cidr: 10.20.0.0/16
    db:
      postgres:
        storage: 20
      inputs:
        subnetIds: $(infra.net.subnetIds)
