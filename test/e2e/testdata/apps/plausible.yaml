# Plausible: PostgreSQL, ClickHouse as a worker, and a migration of both.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: plausible
  namespace: team-a
spec:
  app:
    image: ghcr.io/plausible/community-edition:v2.1.3
    port: 8000
    dependsOn: [workers.events]
    security: {runAsUser: 999}
    routes:
      web: {host: stats.example.com}
    probes:
      readiness: {path: /api/health}
    volumes:
      data: {mountPath: /var/lib/plausible, infra: data}
    env:
      BASE_URL: $(app.routes.web.url)
      SECRET_KEY_BASE: $(infra.key.value)
      DATABASE_URL: $(infra.db.url)
      CLICKHOUSE_DATABASE_URL: http://plausible:$(infra.events-password.value)@$(workers.events.address)/events
  workers:
    events:
      image: clickhouse/clickhouse-server:24.3.3.102-alpine
      inherit: false
      port: 8123
      security: {runAsUser: 101}
      probes:
        readiness: {path: /ping}
      env:
        CLICKHOUSE_DB: events
        CLICKHOUSE_USER: plausible
        CLICKHOUSE_PASSWORD: $(infra.events-password.value)
      files:
        /etc/clickhouse-server/config.d/quiet.yaml: |
          logger: {level: warning, console: true}
      volumes:
        data: {mountPath: /var/lib/clickhouse, perPod: {size: 20Gi}}
  jobs:
    migrate: {args: [db, migrate], when: BeforeRollout}
  infra:
    db: {postgres: {version: "16"}}
    data: {volume: {size: 1Gi}}
    key: {random: {length: 64}}
    events-password: {random: {}}
