# State enforcement: adopt an existing state, and keep it as the claim says.
# The first plan needs approval. After that, a change made by hand is undone.
# ./modules is the content of the Flux source "modules".
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: dns
  namespace: team-a
spec:
  infra:
    dns:
      module:
        source: modules
        path: dns
        variables:
          ttl: 300
      # In the built-in environment, this is the Secret tfstate-default-shop-dns.
      state:
        key: shop-dns
