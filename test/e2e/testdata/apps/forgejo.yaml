# Forgejo with SQLite on its volume, SSH, and an admin whose password is generated.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: forgejo
  namespace: team-a
spec:
  app:
    image: code.forgejo.org/forgejo/forgejo:13.0.3-rootless
    security: {runAsUser: 1000}
    terminationGracePeriodSeconds: 60
    ports:
      http: {port: 3000}
      ssh: {port: 2222, servicePort: 22}
    routes:
      web: {host: git.example.com}
    probes:
      readiness: {path: /api/healthz}
      liveness: {initialDelaySeconds: 200}
    volumes:
      data: {mountPath: /var/lib/gitea, infra: data}
    env:
      FORGEJO__database__DB_TYPE: sqlite3
      FORGEJO__server__ROOT_URL: $(app.routes.web.url)
      FORGEJO__server__DOMAIN: $(app.routes.web.host)
      FORGEJO__server__SSH_DOMAIN: $(app.routes.web.host)
      FORGEJO__server__SSH_PORT: $(app.ports.ssh)
      FORGEJO__security__INSTALL_LOCK: "true"
      FORGEJO__security__SECRET_KEY: $(infra.key.value)
    initContainers:
      admin:
        mounts: {data: /var/lib/gitea}
        env: {PASSWORD: $(infra.admin.value)}
        args:
          - sh
          - -ec
          - |
            forgejo migrate
            forgejo admin user list --admin | grep -qw owner ||
              forgejo admin user create --admin --username owner --email owner@example.com --password "$PASSWORD"
  infra:
    data: {volume: {size: 10Gi}}
    key: {random: {length: 64}}
    admin: {random: {}}
