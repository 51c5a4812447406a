# A web server and the bucket that it serves from. The server is in ./server.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: hello
  namespace: team-a
spec:
  app:
    image: ghcr.io/acme/hello:1.4.0
    port: 8080
    env:
      BUCKET: $(infra.assets.name)
      AWS_REGION: $(infra.assets.region)
    access:
      assets: read
  infra:
    assets:
      bucket:
        versioning: true
