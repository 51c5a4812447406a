# Immich: a photo library on a volume. Its database needs an extension that RDS lacks, so that is a worker.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: immich
  namespace: team-a
spec:
  app:
    image: ghcr.io/immich-app/immich-server:v2.6.3
    port: 2283
    dependsOn: [workers.db, workers.queue]
    security: {runAsUser: 1000}
    routes:
      web: {host: photos.example.com}
    probes:
      startup: {path: /api/server/ping, failureThreshold: 30}
      readiness: {path: /api/server/ping}
      liveness: {path: /api/server/ping}
    volumes:
      library: {mountPath: /data, infra: library}
    env:
      DB_HOSTNAME: $(workers.db.host)
      DB_PASSWORD: $(infra.db-password.value)
      REDIS_HOSTNAME: $(workers.queue.host)
      REDIS_PASSWORD: $(infra.queue-password.value)
      IMMICH_MACHINE_LEARNING_URL: http://$(workers.learning.address)
  workers:
    learning:
      image: ghcr.io/immich-app/immich-machine-learning:v2.6.3
      inherit: false
      port: 3003
      security: {runAsUser: 1000}
      probes:
        startup: {path: /ping, failureThreshold: 60}
        readiness: {path: /ping}
        liveness: {path: /ping}
      env: {HOME: /cache}
      volumes:
        models: {mountPath: /cache, emptyDir: {}}
    db:
      image: ghcr.io/immich-app/postgres:14-vectorchord0.4.3-pgvectors0.2.0
      inherit: false
      ports: {postgres: {port: 5432}}
      security: {runAsUser: 999}
      env:
        PGDATA: /var/lib/postgresql/data/immich
        POSTGRES_DB: immich
        POSTGRES_PASSWORD: $(infra.db-password.value)
        POSTGRES_INITDB_ARGS: --data-checksums
      volumes:
        data: {mountPath: /var/lib/postgresql/data, perPod: {size: 20Gi}}
        shm: {mountPath: /dev/shm, emptyDir: {medium: Memory, sizeLimit: 128Mi}}
    queue:
      image: docker.io/valkey/valkey:9.1-alpine
      inherit: false
      args: [/etc/valkey.conf]
      ports: {redis: {port: 6379}}
      security: {runAsUser: 999}
      rollout: {strategy: Recreate}
      files:
        /etc/valkey.conf: requirepass $(infra.queue-password.value)
      volumes:
        data: {mountPath: /data, emptyDir: {}}
  infra:
    library: {volume: {size: 100Gi}}
    db-password: {random: {}}
    queue-password: {random: {}}
