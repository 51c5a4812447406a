apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: feed, namespace: feed-staging}
spec:
  app:
    image: ghcr.io/acme/feed:1.3.0
    port: 8080
    routes:
      web: {host: feed.staging.example.com}
    env:
      CACHE_URL: rediss://:$(infra.hot.authToken)@$(infra.hot.host):6379
  infra:
    hot:
      cache: {nodeType: cache.t4g.medium}
