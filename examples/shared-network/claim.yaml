# An app and its database, in the network that network.yaml owns.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: billing
  namespace: team-a
spec:
  app:
    image: ghcr.io/acme/billing:1.0.0
    env:
      PGHOST: $(infra.db.host)
      PGUSER: $(infra.db.username)
      PGPASSWORD: $(infra.db.password)
  infra:
    net:
      # The type is optional. With it, purlin vet checks the outputs.
      ref: {claim: network, key: net, type: network}
    db:
      postgres:
        size: small
      inputs:
        subnetIds: $(infra.net.subnetIds)
