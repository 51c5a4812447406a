# Keycloak: two pods that find each other through their database, and a generated password for the first admin.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: keycloak
  namespace: team-a
spec:
  app:
    image: quay.io/keycloak/keycloak:26.5.6
    args: [start]
    replicas: 2
    spread: [Node, Zone]
    security: {runAsUser: 1000}
    terminationGracePeriodSeconds: 60
    ports:
      http: {port: 8080, servicePort: 80}
      management: {port: 9000}
    routes:
      web: {host: login.example.com}
    probes:
      startup: {path: /health/started, port: management, periodSeconds: 5, failureThreshold: 60}
      readiness: {path: /health/ready, port: management}
      liveness: {path: /health/live, port: management, timeoutSeconds: 5}
    metrics: {port: management}
    env:
      KC_HOSTNAME: $(app.routes.web.url)
      KC_HTTP_ENABLED: "true"
      KC_PROXY_HEADERS: xforwarded
      KC_HEALTH_ENABLED: "true"
      KC_METRICS_ENABLED: "true"
      KC_CACHE_STACK: jdbc-ping
      KC_DB: postgres
      KC_DB_URL: jdbc:postgresql://$(infra.db.host):$(infra.db.port)/$(infra.db.database)?sslmode=$(infra.db.sslMode)
      KC_DB_USERNAME: $(infra.db.username)
      KC_DB_PASSWORD: $(infra.db.password)
      KC_BOOTSTRAP_ADMIN_USERNAME: admin
      KC_BOOTSTRAP_ADMIN_PASSWORD: $(infra.admin.value)
  infra:
    db: {postgres: {}}
    admin: {random: {}}
