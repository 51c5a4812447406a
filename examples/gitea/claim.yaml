# Gitea, with its database, its bucket and a disk for repositories. The types are those of ./catalog.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: gitea
  namespace: team-a
spec:
  app:
    image: docker.gitea.com/gitea:1.25.4-rootless
    command: [gitea, web, --config, /etc/gitea/app.ini]
    port: 3000
    security: {runAsUser: 1000, fsGroup: 1000}
    probes:
      readiness: {path: /api/healthz, periodSeconds: 2}
    # Only one node at a time can mount the disk.
    rollout: {strategy: Recreate}
    dependsOn: [infra.repositories]
    volumes:
      repositories: {mountPath: /repositories, persistentVolumeClaim: gitea-repositories}
    envFrom:
      secrets: [bucket-credentials]
    files:
      /etc/gitea/app.ini: |
        WORK_PATH = /tmp/gitea

        [server]
        PUBLIC_URL_DETECTION = auto
        DISABLE_SSH = true

        [repository]
        ROOT = /repositories
        SCRIPT_TYPE = sh

        [database]
        DB_TYPE = postgres
        SSL_MODE = require
        HOST = $(infra.db.host)
        NAME = $(infra.db.database)
        USER = $(infra.db.username)
        PASSWD = $(infra.db.password)

        [storage]
        STORAGE_TYPE = minio
        MINIO_USE_SSL = true
        MINIO_ENDPOINT = $(env.s3Endpoint)
        MINIO_BUCKET = $(infra.files.name)

        [security]
        INSTALL_LOCK = true
        SECRET_KEY = $(infra.key.value)
        INTERNAL_TOKEN = $(infra.token.value)

        [oauth2]
        JWT_SIGNING_ALGORITHM = HS256
        JWT_SECRET = $(infra.jwt.value)
  jobs:
    migrate:
      command: [gitea, migrate, --config, /etc/gitea/app.ini]
      when: BeforeRollout
  infra:
    db: {database: {}}
    files: {bucket: {}}
    key: {password: {}}
    token: {password: {}}
    jwt: {password: {}}
    repositories: {disk: {size: 1Gi}}
