# n8n in queue mode: an editor, and workers that share its env.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: n8n
  namespace: team-a
spec:
  app:
    image: docker.n8n.io/n8nio/n8n:stable
    port: 5678
    security: {runAsUser: 1000}
    rollout: {strategy: Recreate}
    routes:
      web: {host: flows.example.com}
    probes: &probes
      readiness: {path: /healthz/readiness}
      liveness: {path: /healthz, initialDelaySeconds: 30}
    resources: &resources
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 1Gi}
    volumes:
      home: {mountPath: /home/node/.n8n, infra: home}
    env:
      WEBHOOK_URL: $(app.routes.web.url)
      N8N_EDITOR_BASE_URL: $(app.routes.web.url)
      N8N_PROXY_HOPS: "1"
      N8N_ENCRYPTION_KEY: $(infra.key.value)
      DB_TYPE: postgresdb
      DB_POSTGRESDB_HOST: $(infra.db.host)
      DB_POSTGRESDB_PORT: $(infra.db.port)
      DB_POSTGRESDB_DATABASE: $(infra.db.database)
      DB_POSTGRESDB_USER: $(infra.db.username)
      DB_POSTGRESDB_PASSWORD: $(infra.db.password)
      EXECUTIONS_MODE: queue
      OFFLOAD_MANUAL_EXECUTIONS_TO_WORKERS: "true"
      QUEUE_HEALTH_CHECK_ACTIVE: "true"
      QUEUE_BULL_REDIS_HOST: $(infra.queue.host)
      QUEUE_BULL_REDIS_PORT: $(infra.queue.port)
      QUEUE_BULL_REDIS_PASSWORD: $(infra.queue.password)
      QUEUE_BULL_REDIS_TLS: $(infra.queue.tls)
  workers:
    worker:
      args: [worker]
      dependsOn: [app]
      replicas: 2
      port: 5678
      probes: *probes
      resources: *resources
  infra:
    db: {postgres: {}}
    queue: {redis: {}}
    home: {volume: {size: 2Gi}}
    key: {random: {}}
