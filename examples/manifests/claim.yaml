# A team that keeps its own manifests. Flux applies them once the bucket exists,
# with its name filled in, and the indexer starts once they are healthy.
#
# It expects an OCIRepository named handbook that holds this folder, and the
# environment's Flux ServiceAccount (flux-tenant) with the right to apply them.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: handbook
  namespace: team-e
spec:
  manifests:
    site:
      sourceRef: {kind: OCIRepository, name: handbook}
      path: site
      substitute:
        BUCKET: $(infra.pages.name)
  workers:
    indexer:
      image: ghcr.io/acme/indexer:1.2.0
      dependsOn: [manifests.site]
  infra:
    pages:
      bucket: {}
