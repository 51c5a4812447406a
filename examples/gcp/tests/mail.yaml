# Two workloads on one queue, and disposable servers.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: mail, namespace: team-a}
spec:
  app:
    image: ghcr.io/acme/mail:1.0.0
    access: {outbox: readWrite}
    env:
      TOPIC: $(infra.outbox.topic)
  workers:
    send:
      access: {outbox: read}
      env:
        SUBSCRIPTION: $(infra.outbox.subscription)
        DATABASE_URL: $(infra.db.url)
        REDIS_URL: $(infra.seen.url)
  infra:
    outbox: {queue: {maxReceiveCount: 10}}
    db: {postgres: {size: medium, multiAZ: true}, deletionPolicy: Delete}
    seen: {redis: {tls: false}, deletionPolicy: Delete}
