# A Rails social server: web, a streaming service, background workers, cron and
# migrations on both sides of a release, on Postgres and a media bucket.
#
# It expects a Secret named social-keys with the keys secret-key-base and
# smtp-password, and a Redis that the platform runs.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: social
  namespace: team-c
spec:
  app:
    image: ghcr.io/acme/social:4.3.1
    command: [bundle, exec, puma, -C, config/puma.rb]
    port: 3000
    env:
      RAILS_ENV: production
      LOCAL_DOMAIN: social.example.com
      DATABASE_URL: postgres://$(infra.db.username):$(infra.db.password|urlencode)@$(infra.db.host):$(infra.db.port)/$(infra.db.database)?sslmode=require
      REDIS_URL: redis://redis.shared.svc:6379/0
      S3_BUCKET: $(infra.media.name)
      S3_REGION: $(infra.media.region)
      SECRET_KEY_BASE: $(secrets.social-keys.secret-key-base)
      SMTP_PASSWORD: $(secrets.social-keys.smtp-password)
      POD_NAME: $(pod.name)
    files:
      /opt/social/config/limits.yml: |
        posts_per_hour: 300
        media_megabytes: 40
    access:
      media: readWrite
    security:
      runAsUser: 991
      readOnlyRootFilesystem: true
    # Workers and jobs inherit the read-only image, but not volumes.
    volumes: &scratch
      tmp: {mountPath: /tmp, emptyDir: {sizeLimit: 1Gi}}
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      limits: {memory: 2Gi}
    probes:
      startup: {path: /health, failureThreshold: 30}
      readiness: {path: /health}
      liveness: {periodSeconds: 30}
    routes:
      web: {host: social.example.com}
    autoscaling: {min: 2, max: 10, cpu: 70}
    disruptionBudget: {maxUnavailable: 1}
    spread: [Zone]
    rollout:
      deadline: 15m
      rollback: true
      canary:
        - {percent: 25, pause: 2m}
        - {percent: 75, pause: 5m}

  workers:
    streaming:
      image: ghcr.io/acme/social-streaming:4.3.1
      port: 4000
      replicas: 2
      probes:
        readiness: {path: /api/v1/streaming/health}
      routes:
        # The same host as the app's route, so the same certificate.
        api: {host: social.example.com, path: /api/v1/streaming, tlsSecret: social-web-tls}
    sidekiq:
      command: [bundle, exec, sidekiq]
      replicas: 2
      terminationGracePeriodSeconds: 60
      volumes: *scratch
      sidecars:
        metrics:
          image: ghcr.io/acme/queue-exporter:1.1.0
          env:
            DB_HOST: $(infra.db.host)

  jobs:
    migrate:
      when: BeforeRollout
      command: [bundle, exec, rake, "db:migrate"]
      volumes: *scratch
      env:
        SKIP_POST_DEPLOYMENT_MIGRATIONS: "true"
    cleanup-schema:
      when: AfterRollout
      command: [bundle, exec, rake, "db:migrate"]
      volumes: *scratch
    prune-media:
      schedule: "30 3 * * 0"
      timeZone: Europe/Berlin
      timeout: 4h
      command: [bin/ctl, media, remove, --days=14]
      volumes: *scratch

  infra:
    net:
      network: {cidr: 10.30.0.0/16}
    db:
      postgres: {size: medium, storage: 100}
      inputs:
        subnetIds: $(infra.net.subnetIds)
    media:
      bucket: {}
